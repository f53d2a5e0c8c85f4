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

- name: Prepare the hosts
  ansible.builtin.import_tasks: prepare.yml
