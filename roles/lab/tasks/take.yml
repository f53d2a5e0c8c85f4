---
- name: Read the host's facts
  vcpe.lab.machine:
    hosts: "{{ __lab_hosts }}"
  register: lab_host

- name: Check the distribution and the privileges
  vcpe.lab.preflight:
    facts: "{{ none if preflight_any_distribution | default(false) | bool else lab_host.machine.facts }}"
  when: not __lab_vars.is_foreign

- name: Check that the host can do all that will be asked of it
  vcpe.lab.precheck:
    machine: "{{ lab_host.machine }}"
    hosts: "{{ lab_host.hosts }}"
    blocks: "{{ lab_blocks | default(none) }}"
  register: lab_precheck

- name: Take the lab
  ansible.builtin.import_role:
    name: vcpe.lab.lab_state
