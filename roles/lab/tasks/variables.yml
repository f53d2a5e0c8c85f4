---
- name: Read the inventory  # noqa: run-once[task]
  vcpe.lab.inventory:
    groups: "{{ groups }}"
    sources: "{{ ansible_inventory_sources }}"
    rack: "{{ ansible_play_hosts if lab_checks_rack | default(false) else [] }}"
  register: __lab_inventory
  run_once: true
