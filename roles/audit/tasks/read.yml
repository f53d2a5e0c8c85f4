---
- name: Ask the cloud about the node's servers
  ansible.builtin.include_tasks: cloud.yml
  when: lab_host.survey.declared.is_node and lab_host.survey.declared.runtime == 'openstack'

- name: Read each knob back
  vcpe.lab.audit:
    survey: "{{ lab_host.survey }}"
    profile: "{{ audit_profile }}"
    servers: "{{ __audit_cloud.servers | default([]) }}"
  register: audit_result
