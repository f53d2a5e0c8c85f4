---
- name: Deploy the routers and prove that they forward
  hosts: compute:tester
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Take the lab, and prepare it if that is still to do
      ansible.builtin.import_role:
        name: vcpe.lab.lab
    - name: Deploy the inventory's profile and topology
      ansible.builtin.import_role:
        name: vcpe.lab.node
    - name: Leave the lab up
      ansible.builtin.import_role:
        name: vcpe.lab.lab_state
        tasks_from: release
