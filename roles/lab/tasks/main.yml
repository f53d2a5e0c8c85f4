---
- name: Prepare the host
  ansible.builtin.include_tasks: prepare.yml
  when: lab_programs is undefined
