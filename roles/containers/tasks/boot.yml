---
- name: Check that this machine has the memory for the containers
  vcpe.lab.container_memory:
    hosts: "{{ lab_host.hosts }}"
    blocks: "{{ containers_blocks | default(none) }}"

- name: Create the namespaces and their cables
  vcpe.lab.namespaces:
    part: wiring
    names: "{{ __containers_root.rack.namespaces }}"
    links: "{{ __containers_root.rack.links }}"

- name: Set up the management network
  vcpe.lab.execute:
    argv: [sh, -ec, "{{ __containers_root.rack.setup }}"]
    purpose: set up the containers' management network

- name: Write the script that boots a container
  vcpe.lab.text_file:
    path: /run/vcpe/wiring/boot.sh
    content: "{{ lookup('ansible.builtin.file', 'boot.sh') }}"

# The forwarders first, so that they stop last, when their connections have closed.
- name: Start the forwarders and the containers
  vcpe.lab.daemons:
    part: wiring
    start: "{{ __containers_root.rack.forwarders + __containers_root.rack.containers }}"
    timeout_s: 120

- name: Note that the containers run
  vcpe.lab.part:
    name: wiring
    plan: "{{ __containers_root.rack }}"
    built: true
