---
- name: Plan the trials  # noqa: run-once[task]
  vcpe.lab.plan_run:
    campaign: "{{ campaign_file }}"
    output: "{{ campaign_output }}"
    resume: "{{ campaign_resume }}"
  register: campaign_plan
  run_once: true

- name: Take the lab, and prepare it if that is still to do
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    rolespec_validate: false
  vars:
    lab_blocks: "{{ campaign_plan.blocks }}"
