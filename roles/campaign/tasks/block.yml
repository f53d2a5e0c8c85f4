---
- name: Activate, audit and probe
  ansible.builtin.include_role:
    name: vcpe.lab.node
    rolespec_validate: false
  vars:
    node_block: "{{ __campaign_block }}"
    node_host: "{{ lab_forecast.nodes[__campaign_block.profile.name] }}"
    node_run_folder: "{{ campaign_plan.folder }}"

- name: Run the block's trials
  ansible.builtin.include_role:
    name: vcpe.lab.tester
    tasks_from: trial
  vars:
    tester_node: "{{ lab_forecast.nodes[__campaign_block.profile.name] }}"
    tester_run_folder: "{{ campaign_plan.folder }}"
  loop: "{{ __campaign_block.trials }}"
  loop_control:
    loop_var: tester_trial
    label: "{{ tester_trial.id }}"
