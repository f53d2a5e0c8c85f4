---
- name: Read the inventory  # noqa: run-once[task]
  vcpe.lab.inventory:
    groups: "{{ groups }}"
    sources: "{{ ansible_inventory_sources }}"
  register: __lab_inventory
  run_once: true
