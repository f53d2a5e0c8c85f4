---
- name: Create the run folder  # noqa: run-once[task]
  vcpe.lab.begin_run:
    folder: "{{ campaign_plan.folder }}"
    campaign: "{{ campaign_plan.campaign }}"
    inventory: "{{ ansible_inventory_sources | map('basename') | join(', ') }}"
  run_once: true

- name: Run each block
  ansible.builtin.include_tasks: block.yml
  loop: "{{ campaign_plan.blocks }}"
  loop_control:
    loop_var: __campaign_block
    label: "{{ __campaign_block.id }}"
  when: not ansible_check_mode

- name: Leave the lab up
  ansible.builtin.import_role:
    name: vcpe.lab.lab_state
    tasks_from: release
    rolespec_validate: false
