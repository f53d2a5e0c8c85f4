---
# -e snapshot_output=DIR
- name: Take a snapshot of the hosts
  hosts: compute:tester
  gather_facts: false
  become: true
  tasks:
    - name: Read the inventory
      ansible.builtin.import_role:
        name: vcpe.lab.lab
        tasks_from: variables

    - name: Save what an audit reads, changing nothing on the host
      vcpe.lab.snapshot:
        folder: "{{ snapshot_output | default('reports/snapshots') }}"
      when: __lab_inventory.inventory.hosts[inventory_hostname].ssh
