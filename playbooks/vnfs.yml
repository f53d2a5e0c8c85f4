---
- name: Deploy the routers and prove that they forward
  hosts: compute:tester
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - vcpe.lab.lab
    - vcpe.lab.node
  tasks:
    - name: Leave the lab up
      ansible.builtin.import_role:
        name: vcpe.lab.lab_state
        tasks_from: release
