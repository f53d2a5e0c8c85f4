---
- name: Remove the node's servers and networks
  vcpe.lab.cloud_remove:
    node: "{{ lab_host.machine.vars }}"
    what: chain
