---
- name: Activate, audit and probe
  ansible.builtin.include_role:
    name: vcpe.lab.node
  vars:
    node_block: "{{ __campaign_block }}"
    node_host: "{{ lab_precheck.nodes[__campaign_block.profile.name] }}"
    node_run_folder: "{{ __campaign_folder | default(campaign_plan.folder) }}"
  when: __campaign_block.topology.chains | length > 0

- name: Run the block's trials through the WAN
  ansible.builtin.include_role:
    name: vcpe.lab.wan
  vars:
    wan_plan: "{{ campaign_plan.campaign.wan }}"
    wan_block: "{{ __campaign_block }}"
    wan_run_folder: "{{ __campaign_folder | default(campaign_plan.folder) }}"
  when: campaign_plan.campaign.wan is truthy

- name: Run the block's trials
  ansible.builtin.include_role:
    name: vcpe.lab.tester
    tasks_from: trial
  vars:
    tester_node: "{{ lab_precheck.nodes[__campaign_block.profile.name] }}"
    tester_run_folder: "{{ __campaign_folder | default(campaign_plan.folder) }}"
    __campaign_trials: "{{ [] if campaign_plan.campaign.wan else __campaign_block.trials }}"
  loop: "{{ __campaign_trials | batch(__campaign_trials | length if tester_node == groups.tester[0] else 1) }}"
  loop_control:
    loop_var: tester_trials
    label: "{{ tester_trials[0].id }}"
