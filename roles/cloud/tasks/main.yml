---
- name: Build the chain
  ansible.builtin.include_tasks: build.yml
  when: __cloud.build

- name: Join the chain to the tester's cables
  vcpe.lab.cloud_attach:
    machine: "{{ lab_host.machine }}"
    plan: "{{ __cloud.plan }}"
  register: cloud_chain
