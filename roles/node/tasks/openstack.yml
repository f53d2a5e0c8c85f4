---
# First, because a node changes its profile best with no guest on it.
- name: Plan the servers, and remove what the plan has no use for
  vcpe.lab.cloud_plan:
    machine: "{{ lab_host.machine }}"
    profile: "{{ __node_profile }}"
    topology: "{{ __node_topology }}"
    images: "{{ hostvars[groups.tester[0]].lab_programs.images }}"
  register: __node_servers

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
  when: not ansible_check_mode and __node_servers.build
  block:
    - name: Fetch the router's image from the tester's host
      ansible.builtin.fetch:
        src: "{{ __node_image.built }}"
        dest: "{{ __node_image.file }}"
        flat: true
      delegate_to: "{{ groups.tester[0] }}"
      become: false
      loop: "{{ __node_servers.images_to_fetch | default([]) }}"
      loop_control:
        loop_var: __node_image
        label: "{{ __node_image.name }}"

    - name: Create the networks and boot the servers
      vcpe.lab.cloud_deploy:
        node: "{{ lab_host.machine.vars }}"
        plan: "{{ __node_servers.plan }}"

- name: Join the chain to the tester's cables
  vcpe.lab.cloud_attach:
    machine: "{{ lab_host.machine }}"
    plan: "{{ __node_servers.plan }}"
    trials: "{{ node_block.trials | default([]) }}"
  register: node_chain
  when: not ansible_check_mode
