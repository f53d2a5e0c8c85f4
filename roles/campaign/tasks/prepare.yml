---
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
