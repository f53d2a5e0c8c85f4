---
# First, because a node changes its profile best with no guest on it.
- name: Remove the chain unless it runs as planned
  ansible.builtin.import_role:
    name: vcpe.lab.cloud
    tasks_from: plan
  vars:
    cloud_profile: "{{ __node_profile }}"
    cloud_topology: "{{ __node_topology }}"

- name: Prepare the server
  ansible.builtin.include_tasks: server.yml
  when: not (__node_vars.local or __node_vars.cloud)

- name: Make it a compute node of our cloud
  ansible.builtin.include_role:
    name: vcpe.lab.nova_node
  vars:
    nova_node_profile: "{{ __node_profile }}"
  when: not __node_vars.cloud

- name: Build the chain
  ansible.builtin.include_role:
    name: vcpe.lab.cloud
  when: not ansible_check_mode and __cloud.build

- name: Join the chain to the tester's cables
  vcpe.lab.cloud_attach:
    machine: "{{ lab_host.machine }}"
    plan: "{{ __cloud.plan }}"
  register: node_chain
  when: not ansible_check_mode
