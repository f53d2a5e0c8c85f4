---
- name: Read the inventory
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: variables

- name: Plan the trials  # noqa: run-once[task]
  vcpe.lab.plan_run:
    campaign: "{{ campaign_file }}"
    output: "{{ campaign_output }}"
    resume: "{{ campaign_resume }}"
    accepted: "{{ campaign_accepted }}"
    label: "{{ campaign_label | string }}"
    inventory: "{{ __lab_inventory.inventory }}"
    in_play: "{{ ansible_play_hosts }}"
  register: campaign_plan
  run_once: true

- name: Take the lab, and prepare it if that is still to do
  ansible.builtin.import_role:
    name: vcpe.lab.lab
  vars:
    lab_blocks: "{{ campaign_plan.blocks + campaign_plan.possible_blocks }}"

- name: Install what runs beside the tester
  ansible.builtin.include_role:
    name: vcpe.lab.packages
    rolespec_validate: false
  vars:
    packages_names: "{{ campaign_plan.needs | map('extract', lab_packages) | flatten }}"
  when: campaign_plan.needs is truthy and inventory_hostname in lab_precheck.nodes.values()
