---
# Checks a host, takes its lab, and installs, builds and wires all that lab_blocks or its own profile need.
- name: Read the inventory
  ansible.builtin.import_tasks: variables.yml
  vars:
    lab_checks_rack: "{{ lab_blocks is undefined }}"  # a campaign's plan has checked it against the campaign

- name: Check the host, and take its lab
  ansible.builtin.import_tasks: take.yml
  when: not __lab_vars.is_container

- name: Boot the containers
  ansible.builtin.include_role:
    name: vcpe.lab.containers
  vars:
    containers_blocks: "{{ lab_blocks | default(none) }}"
  when: __lab_vars.is_tester and groups.containers | default([]) | length > 0 and lab_programs is undefined

- name: Check the container
  ansible.builtin.include_tasks: take.yml
  when: __lab_vars.is_container

- name: Prepare the host
  ansible.builtin.include_tasks: prepare.yml
  when: lab_programs is undefined and not __lab_vars.is_foreign

- name: Keep other labs off a node of an existing cloud
  ansible.builtin.include_role:
    name: vcpe.lab.lab_state
    tasks_from: reserve
  when: __lab_vars.is_foreign

- name: Check that the frames fit the cloud's networks
  vcpe.lab.cloud_mtu:
    node: "{{ lab_host.machine.vars }}"
    hosts: "{{ lab_host.hosts }}"
    blocks: "{{ lab_blocks }}"
  when: __lab_vars.is_foreign and lab_blocks is defined
