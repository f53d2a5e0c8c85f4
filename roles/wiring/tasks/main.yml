---
- name: Cable the namespaces
  ansible.builtin.include_tasks: local.yml
  when: lab_host.survey.declared.local

- name: Raise the cabled ports
  vcpe.lab.take_ports:
    survey: "{{ lab_host.survey }}"
  when: not lab_host.survey.declared.local
