---
- name: Read the counters
  vcpe.lab.counters:
    chain: "{{ node_layout.running }}"
    from_outside: "{{ __tester_from_outside | default(false) }}"
  register: __tester_before
  when: inventory_hostname == tester_node

- name: Send the frames
  ansible.builtin.import_tasks: time.yml
