---
- name: Prepare the compute nodes and the tester
  hosts: compute:tester
  gather_facts: false
  become: true
  any_errors_fatal: true
  roles:
    - vcpe.lab.lab
  tasks:
    - name: Tune the compute nodes
      ansible.builtin.include_role:
        name: vcpe.lab.server
        rolespec_validate: false
      vars:
        server_profile: "{{ lab_host.machine.vars.profile }}"
      # A node of a cloud is tuned as its routers are deployed, once the old ones are gone.
      when: __lab_vars.is_node and not (__lab_vars.local or __lab_vars.on_cloud)
    - name: Leave the lab up
      ansible.builtin.import_role:
        name: vcpe.lab.lab_state
        tasks_from: release
