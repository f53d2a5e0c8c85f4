---
- name: Create the search's folder  # noqa: run-once[task]
  vcpe.lab.begin_search:
    folder: "{{ campaign_plan.folder }}"
    campaign: "{{ campaign_plan.campaign }}"
    inventory: "{{ ansible_inventory_sources | map('basename') | join(', ') }}"
    resume: "{{ campaign_resume }}"
  run_once: true

- name: Calibrate the tester
  ansible.builtin.include_role:
    name: vcpe.lab.tester
    tasks_from: calibrate
  vars:
    tester_node: "{{ lab_precheck.nodes[campaign_plan.possible_blocks[0].profile.name] }}"
    tester_traffic: "{{ campaign_plan.possible_blocks[0].trials[0].traffic }}"
    tester_run_folder: "{{ campaign_plan.folder }}"
  when: not ansible_check_mode

- name: Take steps until the search has ended
  ansible.builtin.include_tasks: steps.yml
  when: not ansible_check_mode

- name: Leave the lab up
  ansible.builtin.import_role:
    name: vcpe.lab.lab_state
    tasks_from: release
