---
# No module changes the switch's database while the switch is stopped.
- name: Choose the switch's datapath, and make its bridges
  ansible.builtin.command:
    argv: [timeout, -s, KILL, "120", sh, -ec, "{{ lookup('ansible.builtin.template', 'prepare-switch.sh.j2') }}"]
    expand_argument_vars: false
  changed_when: true

- name: Start the switch, libvirt and the agents
  vcpe.lab.services:
    services: "{{ __nova_node_services }}"
    node: "{{ __nova_node_vars }}"
    step: start
    units: "{{ ['openvswitch-switch', 'libvirtd'] + __nova_node_agents }}"

- name: Wait until the controller knows the node
  vcpe.lab.await_services:
    node: "{{ __nova_node_vars }}"
    goal: node
    units: "{{ __nova_node_agents }}"

- name: Note that the compute node runs
  vcpe.lab.services:
    services: "{{ __nova_node_services }}"
    node: "{{ __nova_node_vars }}"
    step: ready
