---
- name: Remove the node's servers and networks
  vcpe.lab.cloud_remove:
    node: "{{ lab_host.survey.declared }}"
    what: chain
