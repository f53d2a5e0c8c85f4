---
# First, because a node changes its profile best with no guest on it.
- name: Remove the chain unless it runs as planned
  ansible.builtin.import_role:
    name: vcpe.lab.cloud
    tasks_from: plan
    rolespec_validate: false
  vars:
    cloud_profile: "{{ __node_profile }}"
    cloud_topology: "{{ __node_topology }}"

- name: Prepare the server
  ansible.builtin.include_tasks: server.yml
  when: not (__node_vars.local or __node_vars.cloud)

- name: Make it a compute node of our cloud
  ansible.builtin.include_role:
    name: vcpe.lab.nova_node
    rolespec_validate: false
  vars:
    nova_node_profile: "{{ __node_profile }}"
  when: not __node_vars.cloud

- name: Run the routers
  ansible.builtin.import_role:
    name: vcpe.lab.cloud
    rolespec_validate: false
  when: not ansible_check_mode

- name: Remember the chain
  ansible.builtin.set_fact:
    node_layout: {running: "{{ cloud_chain.running }}"}
  when: not ansible_check_mode
