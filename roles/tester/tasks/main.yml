---
# Proves that frames pass both ways through tester_node's chain, or says where they stop.
- name: Read the counters
  vcpe.lab.counters:
    chain: "{{ node_chain.running }}"
    from_outside: "{{ __tester_from_outside | default(false) }}"
  register: __tester_before
  when: inventory_hostname == tester_node

- name: Send the probe
  vcpe.lab.send_probe:
    tester: "{{ __tester_setup }}"
    chain: "{{ hostvars[tester_node].node_chain.running }}"
  register: __tester_measured
  when: inventory_hostname == __tester_host

- name: Check that the probe passed both ways
  vcpe.lab.judge_probe:
    chain: "{{ node_chain.running }}"
    before: "{{ __tester_before.counters }}"
    measurement: "{{ hostvars[__tester_host].__tester_measured.measurement }}"
    mute: "{{ lab_host.machine.vars if __tester_from_outside | default(false) else none }}"
  when: inventory_hostname == tester_node

- name: Prove that each function works
  vcpe.lab.prove_functions:
    tester: "{{ __tester_setup }}"
    chain: "{{ hostvars[tester_node].node_chain.running }}"
  when: inventory_hostname == __tester_host and hostvars[tester_node].node_chain.running.functions | rejectattr('kind', '==', 'router') | length > 0
