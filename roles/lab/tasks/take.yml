---
- name: Read the host's facts
  ansible.builtin.import_tasks: facts.yml

- name: Check the host
  ansible.builtin.import_role:
    name: vcpe.lab.preflight
  when: not __lab_is_foreign

- name: Check that the host can do all that will be asked of it
  vcpe.lab.precheck:
    machine: "{{ lab_host.machine }}"
    hosts: "{{ lab_host.hosts }}"
    blocks: "{{ lab_blocks | default(none) }}"
  register: lab_precheck

- name: Check the existing cloud
  ansible.builtin.include_tasks: cloud.yml
  when: __lab_is_foreign

- name: Take the lab
  ansible.builtin.import_role:
    name: vcpe.lab.lab_state
