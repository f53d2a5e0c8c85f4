---
# Runs tester_trials through tester_node's chain. Two hosts take turns at one trial; a host that is both needs one task.
- name: Run the trials
  vcpe.lab.run_trials:
    folder: "{{ tester_run_folder }}"
    trials: "{{ tester_trials }}"
    chain: "{{ node_chain.running }}"
    audit: "{{ audit_verdict.accepted }}"
    at: "{{ hostvars[__tester_host].__tester_timed.at if __tester_goes_on | default(false) else none }}"
    node: "{{ lab_host.machine }}"
    tester: "{{ __tester_setup if tester_node == __tester_host else none }}"
  register: __tester_on_node
  when: inventory_hostname == tester_node
  tags: [timed]

- name: Hand over to the tester's host
  ansible.builtin.include_tasks: time.yml
  when: hostvars[tester_node].__tester_on_node.at is truthy
