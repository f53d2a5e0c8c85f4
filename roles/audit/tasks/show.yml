---
- name: Read the inventory
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: variables

- name: Read the host's facts
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: facts

- name: Read each knob back
  vcpe.lab.audit:
    machine: "{{ lab_host.machine }}"
    profile: "{{ lab_host.machine.vars.profile }}"
  register: audit_result

- name: Show the audit
  ansible.builtin.debug:
    msg: "{{ audit_result.lines }}"

- name: Check that the audit passed
  vcpe.lab.accept_audit:
    own: "{{ audit_result.audit }}"
