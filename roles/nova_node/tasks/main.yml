---
# Runs Open vSwitch, libvirt, nova-compute and Neutron's agent as nova_node_profile needs them.
- name: Plan the compute node
  vcpe.lab.plan_nova_node:
    machine: "{{ lab_host.machine }}"
    profile: "{{ nova_node_profile }}"
  register: __nova_node

- name: Check that the services are nobody else's
  vcpe.lab.services:
    services: "{{ __nova_node_services }}"
    node: "{{ __nova_node_vars }}"
    step: claim

- name: Install the packages
  ansible.builtin.import_role:
    name: vcpe.lab.packages
    rolespec_validate: false
  vars:
    packages_names: "{{ nova_node_packages }}"

- name: Configure the services, unless they run as planned
  vcpe.lab.services:
    services: "{{ __nova_node_services }}"
    node: "{{ __nova_node_vars }}"
    step: configure
  register: __nova_node_configured

- name: Start the services
  ansible.builtin.include_tasks: start.yml
  when: __nova_node_configured.build
