---
# Audits the nodes that are about to be measured, and the tester's host, by audit_profile.
- name: Read each knob back
  vcpe.lab.audit:
    machine: "{{ lab_host.machine }}"
    profile: "{{ audit_profile }}"
  register: audit_result

- name: Check that the audit passed
  vcpe.lab.accept_audit:
    own: "{{ audit_result.audit }}"
    tester: "{{ __audit_testers | map('extract', hostvars, ['audit_result', 'audit']) | first | default(none) }}"
    folder: "{{ audit_run_folder | default(none) }}"
    block_id: "{{ audit_block_id | default('') }}"
    ignore_failure: "{{ audit_ignore_failure | default(false) }}"
  vars:
    __audit_testers: "{{ lab_host.hosts | rejectattr('is_node') | map(attribute='name') }}"
  register: audit_verdict
  when: lab_host.machine.vars.is_node
