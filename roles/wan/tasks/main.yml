---
# Builds wan_plan in the local lab, runs wan_block's trials through it, and removes it.
- name: Build the WAN
  vcpe.lab.wan:
    wan: "{{ wan_plan }}"
    machine: "{{ lab_host.machine }}"
    tester: "{{ __wan_tester }}"

- name: Run the block's trials
  ansible.builtin.include_tasks: trial.yml
  loop: "{{ wan_block.trials }}"
  loop_control:
    loop_var: __wan_trial
    label: "{{ __wan_trial.id }}"

- name: Remove the WAN
  vcpe.lab.wan: {wan: null, machine: "{{ lab_host.machine }}", tester: "{{ __wan_tester }}"}
