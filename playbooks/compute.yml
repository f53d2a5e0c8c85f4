---
- name: Prepare the compute node and the tester
  hosts: compute:tester
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Take the lab
      ansible.builtin.import_role:
        name: vcpe.lab.lab_state
    - name: Install and wire the lab
      ansible.builtin.import_role:
        name: vcpe.lab.lab
    - name: Leave the lab up
      ansible.builtin.import_role:
        name: vcpe.lab.lab_state
        tasks_from: release
