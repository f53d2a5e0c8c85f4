---
- name: Survey the host
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: survey

- name: Read each knob back
  vcpe.lab.audit:
    survey: "{{ lab_host.survey }}"
    profile: "{{ lab_host.survey.declared.profile }}"
  register: audit_result

- name: Show the audit
  ansible.builtin.debug:
    msg: "{{ audit_result.lines }}"

- name: Check that the audit passed
  vcpe.lab.accept_audit:
    own: "{{ audit_result.audit }}"
