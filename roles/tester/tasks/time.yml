---
- name: Time the frames
  vcpe.lab.run_trials:
    folder: "{{ tester_run_folder }}"
    trials: "{{ tester_trials }}"
    chain: "{{ hostvars[tester_node].node_chain.running }}"
    audit: "{{ hostvars[tester_node].audit_verdict.accepted }}"
    at: "{{ hostvars[tester_node].__tester_on_node.at }}"
    tester: "{{ __tester_setup }}"
  register: __tester_timed
  when: inventory_hostname == __tester_host
  tags: [timed]

- name: Hand back to the node
  ansible.builtin.include_tasks: trial.yml
  vars:
    __tester_goes_on: true
