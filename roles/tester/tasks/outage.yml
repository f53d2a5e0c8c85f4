---
- name: Look whether the switch and the routers still run
  vcpe.lab.check_alive:
    chain: "{{ node_chain.running }}"
  register: __tester_looked
  when: inventory_hostname == tester_node

- name: Go on with the trial, or end it
  ansible.builtin.include_tasks: time.yml
