---
- name: Begin the trial on the node
  vcpe.lab.begin_trial:
    machine: "{{ lab_host.machine }}"
    trial: "{{ tester_trial }}"
    chain: "{{ node_chain.running }}"
    audit: "{{ audit_verdict.accepted }}"
  register: __tester_before
  when: inventory_hostname == tester_node

- name: Send the trial's traffic, and save it
  ansible.builtin.import_tasks: time.yml
