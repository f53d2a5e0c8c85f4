---
- name: Ask the cloud about the node's servers
  ansible.builtin.include_tasks: cloud.yml
  when: lab_host.machine.vars.on_cloud

- name: Read each knob back
  vcpe.lab.audit:
    machine: "{{ lab_host.machine }}"
    profile: "{{ audit_profile }}"
    servers: "{{ __audit_cloud.servers | default([]) }}"
  register: audit_result
