---
- name: Check the privileges
  vcpe.lab.preflight:
    any_distribution: true

- name: Lock the lab
  vcpe.lab.claim:
    pid: "{{ __lab_state_pid | default(none) }}"
    transient: false

- name: Remove the lab's processes, namespaces and hugepages
  vcpe.lab.release:
    remove: "{{ __lab_state_remove | default('all') }}"
