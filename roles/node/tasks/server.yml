---
- name: Put the server in the profile
  ansible.builtin.import_role:
    name: vcpe.lab.tuning
    rolespec_validate: false
  vars:
    tuning_profile: "{{ __node_profile }}"

- name: Raise the ports that the kernel has
  ansible.builtin.import_role:
    name: vcpe.lab.wiring
    rolespec_validate: false
