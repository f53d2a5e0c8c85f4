---
- name: Read the host's facts and ports, and plan its CPUs
  vcpe.lab.machine:
    hosts: "{{ __lab_hosts }}"
  register: lab_host
