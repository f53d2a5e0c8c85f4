---
- name: Check the distribution and the privileges
  vcpe.lab.preflight:
    facts: "{{ none if preflight_any_distribution | bool else lab_host.machine.facts }}"
