---
- name: Prepare the server
  ansible.builtin.include_tasks: server.yml
  when: not __node_vars.local

- name: Get hugepages
  vcpe.lab.hugepages:
    machine: "{{ lab_host.machine }}"
    profile: "{{ __node_profile }}"
    topology: "{{ __node_topology }}"
  register: __node_hugepages

- name: Plan the node's layout
  ansible.builtin.set_fact:
    node_layout: "{{ __node_description | vcpe.lab.node_layout(__node_profile, __node_topology) }}"
  vars:
    __node_description:
      machine: "{{ lab_host.machine }}"
      namespace: "{{ wiring_local.node.namespace | default(none) }}"
      ports: "{{ wiring_local.node.ports | default(__node_vars.ports) }}"
      router_program: "{{ lab_programs.router }}"
      router_images: "{{ lab_programs.images }}"
      no_hugepages_because: "{{ __node_hugepages.refusal }}"

- name: Run the switch
  ansible.builtin.import_role:
    name: vcpe.lab.vswitch
    rolespec_validate: false
  vars:
    vswitch_plan: "{{ node_layout.switch }}"

- name: Run the routers
  ansible.builtin.import_role:
    name: vcpe.lab.routers
    rolespec_validate: false
  vars:
    routers_plan: "{{ node_layout.routers }}"
    routers_bridge: "{{ node_layout.bridge }}"
