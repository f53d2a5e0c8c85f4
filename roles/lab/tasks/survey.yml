---
- name: Read the host's facts and ports, and plan its CPUs
  vcpe.lab.survey:
    hosts: "{{ __lab_hosts }}"
  register: lab_host
