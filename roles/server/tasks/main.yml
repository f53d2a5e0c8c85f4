---
- name: Tune the server
  ansible.builtin.include_role:
    name: vcpe.lab.tuning
    rolespec_validate: false
  vars:
    tuning_profile: "{{ server_profile }}"
