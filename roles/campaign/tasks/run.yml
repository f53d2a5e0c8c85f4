---
- name: Create the run folder  # noqa: run-once[task]
  vcpe.lab.begin_run:
    folder: "{{ campaign_plan.folder }}"
    campaign: "{{ campaign_plan.campaign }}"
    inventory: "{{ ansible_inventory_sources | map('basename') | join(', ') }}"
    accepted: "{{ campaign_plan.accepted }}"
    label: "{{ campaign_plan.label }}"
    resume: "{{ campaign_resume }}"
  run_once: true

- name: Calibrate the tester
  ansible.builtin.include_role:
    name: vcpe.lab.tester
    tasks_from: calibrate
  vars:
    tester_node: "{{ lab_precheck.nodes[campaign_plan.blocks[0].profile.name] }}"
    tester_traffic: "{{ campaign_plan.blocks[0].trials[0].traffic }}"
    tester_run_folder: "{{ campaign_plan.folder }}"
  when: campaign_plan.blocks | length > 0 and not ansible_check_mode

- name: Run each block
  ansible.builtin.include_tasks: block.yml
  loop: "{{ campaign_plan.blocks }}"
  loop_control:
    loop_var: __campaign_block
    label: "{{ __campaign_block.id }}"
  when: not ansible_check_mode

- name: Add rounds while gates are undecided
  ansible.builtin.include_tasks: further.yml
  when: campaign_plan.campaign.max_repetitions is truthy and not ansible_check_mode

- name: Leave the lab up
  ansible.builtin.import_role:
    name: vcpe.lab.lab_state
    tasks_from: release
