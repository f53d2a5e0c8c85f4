---
- name: Remove the node's servers and networks
  vcpe.lab.cloud_remove:
    variables: "{{ __lab_variables }}"
    what: chain
