---
- name: Time the frames
  vcpe.lab.measure:
    tester: "{{ __tester_setup }}"
    endpoints: "{{ hostvars[tester_node].node_chain.running.endpoints }}"
    trial: "{{ tester_trial }}"
    folder: "{{ tester_run_folder }}"
    audit: "{{ hostvars[tester_node].audit_verdict.accepted if tester_trial.traffic.interval_s else none }}"
    pause: "{{ __tester_measured.pause | default(none) }}"
    died: "{{ __tester_pauses and hostvars[tester_node].__tester_looked.died }}"
  register: __tester_measured
  when: inventory_hostname == __tester_host
  tags: [timed]

- name: Save the trial
  vcpe.lab.save_trial:
    folder: "{{ tester_run_folder }}"
    trial: "{{ tester_trial }}"
    chain: "{{ node_chain.running }}"
    audit: "{{ audit_verdict.accepted }}"
    before: "{{ __tester_before.counters }}"
    load_before: "{{ __tester_before.load }}"
    measurement: "{{ __tester_seen.measurement }}"
    attempt: "{{ __tester_seen.attempt }}"
    tester_lead_ns: "{{ __tester_seen.lead_ns }}"
  register: __tester_saved
  when: inventory_hostname == tester_node and not __tester_pauses

- name: Look into a silence, or try an invalid trial again
  ansible.builtin.include_tasks: "{{ 'outage' if __tester_pauses else 'trial' }}.yml"
  when: __tester_pauses or hostvars[tester_node].__tester_saved.retry
