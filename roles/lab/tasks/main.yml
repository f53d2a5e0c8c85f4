---
- name: Check the host
  ansible.builtin.import_role:
    name: vcpe.lab.preflight
    rolespec_validate: false

- name: Survey the host
  ansible.builtin.import_tasks: survey.yml

- name: Check that the host can do all that will be asked of it
  vcpe.lab.forecast:
    survey: "{{ lab_host.survey }}"
    hosts: "{{ lab_host.hosts }}"
    blocks: "{{ lab_blocks | default(none) }}"
  register: lab_forecast

- name: Take the lab
  ansible.builtin.import_role:
    name: vcpe.lab.lab_state
    rolespec_validate: false

- name: Prepare the host
  ansible.builtin.include_tasks: prepare.yml
  when: lab_programs is undefined
