---
# Ansible has no open loop over an include, and a recursion for each step would grow too deep.
- name: Take the next steps
  ansible.builtin.include_tasks: step.yml
  loop: "{{ range(40) | list }}"
  loop_control:
    loop_var: __campaign_turn

- name: Take more
  ansible.builtin.include_tasks: steps.yml
  when: __campaign_step.blocks | default([]) | length > 0
