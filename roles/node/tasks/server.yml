---
- name: Put the server in the profile
  ansible.builtin.import_role:
    name: vcpe.lab.server
    rolespec_validate: false
  vars:
    server_profile: "{{ __node_profile }}"

- name: Raise the ports that the kernel has
  vcpe.lab.wire:
    machine: "{{ lab_host.machine }}"
    profile: "{{ __node_profile }}"
