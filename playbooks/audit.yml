---
- name: Audit the hosts
  hosts: compute:tester
  gather_facts: false
  become: true
  tasks:
    - name: Judge each host by its profile, changing nothing
      ansible.builtin.import_role:
        name: vcpe.lab.audit
        tasks_from: show
