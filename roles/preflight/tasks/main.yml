---
- name: Check the distribution and the privileges
  vcpe.lab.preflight:
    any_distribution: "{{ preflight_any_distribution }}"
