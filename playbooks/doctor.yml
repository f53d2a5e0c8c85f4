---
- name: Say what can run
  hosts: compute:tester
  gather_facts: false
  roles:
    - vcpe.lab.doctor
