---
- name: Clean up
  hosts: compute:tester
  gather_facts: false
  become: true
  tasks:
    - name: Remove what the lab made
      ansible.builtin.import_role:
        name: vcpe.lab.lab_state
        tasks_from: teardown
