---
- name: Read the inventory
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: variables

- name: Read the host's facts  # noqa: var-naming[no-role-prefix]
  vcpe.lab.machine:
    hosts: "{{ __lab_hosts }}"
  register: lab_host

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
    is_shown: true
