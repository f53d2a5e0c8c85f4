---
- name: Read the counters
  vcpe.lab.counters:
    chain: "{{ node_layout.running }}"
    from_outside: "{{ __tester_from_outside | default(false) }}"
  register: __tester_before
  when: inventory_hostname == tester_node

- name: Time the frames
  vcpe.lab.measure:
    tester: "{{ __tester_setup }}"
    endpoints: "{{ hostvars[tester_node].node_layout.running.endpoints }}"
    trial: "{{ tester_trial | default(none) }}"
    folder: "{{ tester_run_folder | default(none) }}"
    audit: "{{ hostvars[tester_node].audit_verdict.accepted if tester_trial.traffic.interval_s | default(none) else none }}"
  register: __tester_measured
  when: inventory_hostname == __tester_host
