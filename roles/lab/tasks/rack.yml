---
- name: Check what needs no look at a host  # noqa: run-once[task]
  vcpe.lab.check_rack:
    hosts: "{{ __lab_hosts }}"
  run_once: true
