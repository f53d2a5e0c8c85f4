---
# Runs OpenStack's controller from Debian 13's packages, for controller_nodes.
- name: Check the controller, and generate the passwords once
  vcpe.lab.plan_controller:
    nodes: "{{ controller_nodes }}"
    inventory: "{{ __lab_inventory.inventory }}"
  register: __controller

- name: Check that the services are nobody else's
  vcpe.lab.services:
    services: "{{ __controller_services }}"
    node: "{{ __controller.node }}"
    step: claim

- name: Install the packages
  ansible.builtin.import_role:
    name: vcpe.lab.packages
    rolespec_validate: false
  vars:
    packages_names: "{{ controller_packages }}"

- name: Configure the services, unless they run as planned
  vcpe.lab.services:
    services: "{{ __controller_services }}"
    node: "{{ __controller.node }}"
    step: configure
  register: __controller_configured

- name: Start the services
  ansible.builtin.include_tasks: start.yml
  when: __controller_configured.build
