---
- name: Read the counters
  vcpe.lab.counters:
    chain: "{{ node_chain.running }}"
    from_outside: "{{ __tester_from_outside | default(false) }}"
  register: __tester_before
  when: inventory_hostname == tester_node

- name: Send the probe
  vcpe.lab.send_probe:
    tester: "{{ __tester_setup }}"
    endpoints: "{{ hostvars[tester_node].node_chain.running.endpoints }}"
  register: __tester_measured
  when: inventory_hostname == __tester_host
