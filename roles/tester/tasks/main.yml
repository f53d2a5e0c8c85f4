---
# Proves that frames pass both ways through tester_node's chain, or says where they stop.
- name: Probe the chain
  ansible.builtin.import_tasks: probe.yml

- name: Check that the probe passed both ways
  vcpe.lab.judge_probe:
    chain: "{{ node_chain.running }}"
    before: "{{ __tester_before.counters }}"
    measurement: "{{ __tester_seen.measurement }}"
  when: inventory_hostname == tester_node
