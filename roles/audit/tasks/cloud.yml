---
- name: Read Nova's view of each server, and Neutron's of each port
  vcpe.lab.cloud_view:
    node: "{{ lab_host.machine.vars }}"
  register: __audit_cloud
