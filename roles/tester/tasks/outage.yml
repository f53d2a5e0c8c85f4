---
- name: Check that the switch and the routers still run
  vcpe.lab.check_alive:
    chain: "{{ node_layout.running }}"
  when: inventory_hostname == tester_node

- name: Go on with the soak
  ansible.builtin.include_tasks: time.yml
  vars:
    __tester_goes_on: true
