---
- name: Begin the trial on the node
  vcpe.lab.begin_trial:
    machine: "{{ lab_host.machine }}"
    trial: "{{ tester_trial }}"
    chain: "{{ node_chain.running }}"
    audit: "{{ audit_verdict.accepted }}"
  register: __tester_before
  when: inventory_hostname == tester_node

- name: Send the trial's traffic
  ansible.builtin.import_tasks: time.yml

- name: Save the trial
  vcpe.lab.save_trial:
    folder: "{{ tester_run_folder }}"
    trial: "{{ tester_trial }}"
    chain: "{{ node_chain.running }}"
    audit: "{{ audit_verdict.accepted }}"
    before: "{{ __tester_before.counters }}"
    load_before: "{{ __tester_before.load }}"
    measurement: "{{ hostvars[__tester_host].__tester_measured.measurement }}"
    attempt: "{{ hostvars[__tester_host].__tester_measured.attempt }}"
    tester_lead_ns: "{{ hostvars[__tester_host].__tester_measured.lead_ns }}"
  register: __tester_saved
  when: inventory_hostname == tester_node

- name: Try an invalid trial again
  ansible.builtin.include_tasks: trial.yml
  when: hostvars[tester_node].__tester_saved.retry
