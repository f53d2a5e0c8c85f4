---
- name: Build the cloud's controller
  hosts: "{{ 'controller:compute' if groups.controller | default([]) else '!all' }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tasks:
    - name: Read the inventory
      ansible.builtin.import_role:
        name: vcpe.lab.lab
        tasks_from: variables
    - name: Run the controller, if a node needs it
      ansible.builtin.include_role:
        name: vcpe.lab.controller
      vars:
        controller_nodes: "{{ __lab_hosts | selectattr('on_cloud') | rejectattr('is_foreign') }}"
      when: inventory_hostname == groups.controller[0] and controller_nodes | length > 0
