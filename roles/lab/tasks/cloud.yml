---
# In a file of its own, so that Ansible loads OpenStack's SDK only for a cloud.
- name: Check the credentials, the host, and what the chain takes from the cloud
  vcpe.lab.cloud_check:
    machine: "{{ lab_host.machine }}"
    hosts: "{{ lab_host.hosts }}"
    blocks: "{{ lab_blocks | default(none) }}"
