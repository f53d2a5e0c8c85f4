---
- name: Plan further rounds for undecided gates  # noqa: run-once[task]
  vcpe.lab.plan_further:
    folder: "{{ campaign_plan.folder }}"
  register: __campaign_further
  run_once: true

- name: Run each further block
  ansible.builtin.include_tasks: block.yml
  loop: "{{ __campaign_further.blocks }}"
  loop_control:
    loop_var: __campaign_block
    label: "{{ __campaign_block.id }}"

- name: Judge again
  ansible.builtin.include_tasks: further.yml
  when: __campaign_further.blocks | length > 0
