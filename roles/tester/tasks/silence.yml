---
- name: Follow one more probe through the switch
  ansible.builtin.import_tasks: probe.yml
  vars:
    __tester_from_outside: true

- name: Say where it stops
  vcpe.lab.cloud_silence:
    node: "{{ lab_host.machine.vars }}"
    chain: "{{ node_chain.running }}"
    before: "{{ __tester_before.counters }}"
    measurement: "{{ __tester_seen.measurement }}"
  when: inventory_hostname == tester_node
