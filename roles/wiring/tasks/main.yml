---
- name: Cable the namespaces
  ansible.builtin.include_tasks: local.yml
  when: lab_host.machine.vars.local

- name: Raise the cabled ports
  vcpe.lab.take_ports:
    machine: "{{ lab_host.machine }}"
  when: not lab_host.machine.vars.local
