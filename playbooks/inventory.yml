---
- name: Check the inventory
  hosts: compute:tester
  gather_facts: false
  tasks:
    - name: Read it, and touch no host
      ansible.builtin.import_role:
        name: vcpe.lab.lab
        tasks_from: variables
