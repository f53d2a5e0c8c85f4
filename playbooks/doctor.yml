---
- name: Say what can run
  hosts: compute:tester
  gather_facts: false
  tasks:
    - name: Examine the host
      ansible.builtin.import_role:
        name: vcpe.lab.preflight
        tasks_from: doctor
