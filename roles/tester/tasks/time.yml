---
- name: Time the frames
  vcpe.lab.measure:
    tester: "{{ __tester_setup }}"
    endpoints: "{{ hostvars[tester_node].node_chain.running.endpoints }}"
    trial: "{{ tester_trial }}"
    folder: "{{ tester_run_folder }}"
    audit: "{{ hostvars[tester_node].audit_verdict.accepted if tester_trial.traffic.interval_s else none }}"
    pause: "{{ __tester_measured.pause if __tester_goes_on | default(false) else none }}"
    died: "{{ __tester_goes_on | default(false) and hostvars[tester_node].__tester_looked.died }}"
  register: __tester_measured
  when: inventory_hostname == __tester_host
  tags: [timed]

- name: Look into a silence
  ansible.builtin.include_tasks: outage.yml
  when: hostvars[__tester_host].__tester_measured.pause is defined
