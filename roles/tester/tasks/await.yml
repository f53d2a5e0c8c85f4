---
- name: Probe until frames pass
  vcpe.lab.send_probe:
    tester: "{{ __tester_setup }}"
    chain: "{{ hostvars[tester_node].node_chain.running }}"
    patience_s: "{{ hostvars[tester_node].lab_host.machine.vars.router.boot_s }}"
  register: __tester_waited
  when: inventory_hostname == __tester_host

- name: Say why none does
  ansible.builtin.include_tasks: main.yml
  vars:
    __tester_from_outside: true
  when: not hostvars[__tester_host].__tester_waited.passed
