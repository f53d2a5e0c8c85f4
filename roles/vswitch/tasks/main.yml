---
- name: Clear the switch unless it runs as planned
  vcpe.lab.part:
    name: switch
    plan: "{{ vswitch_plan }}"
  register: __vswitch_part

- name: Start the switch
  ansible.builtin.include_tasks: start.yml
  when: __vswitch_part.build
