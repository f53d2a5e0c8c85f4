---
- name: Set the labels and queues, and read them back
  vcpe.lab.wan_apply:
    network: "{{ wan_plan.network }}"
    scenario: "{{ __wan_trial.scenario }}"
    machine: "{{ lab_host.machine }}"
    profile: "{{ wan_block.profile }}"
    vcpe: "{{ audit_verdict.accepted if __wan_has_vcpe else none }}"
  register: __wan_read

- name: Check that the WAN's audit passed
  vcpe.lab.accept_audit:
    own: "{{ __wan_read.read }}"
    folder: "{{ wan_run_folder }}"
    block_id: "{{ __wan_trial.id }}"
    ignore_failure: "{{ audit_ignore_failure | default(false) }}"

- name: Send the flows, and save the trial
  vcpe.lab.wan_measure:
    folder: "{{ wan_run_folder }}"
    trial: "{{ __wan_trial }}"
    network: "{{ wan_plan.network }}"
    simulate: "{{ wan_plan.simulate }}"
    tester: "{{ __wan_tester }}"
    chain: "{{ node_chain.running if __wan_has_vcpe else none }}"
    audit: "{{ __wan_read.read }}"
  register: __wan_saved
  tags: [timed]

- name: Try an invalid trial again
  ansible.builtin.include_tasks: trial.yml
  when: __wan_saved.retry
