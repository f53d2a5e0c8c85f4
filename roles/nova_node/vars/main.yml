---
nova_node_packages:
  - genisoimage
  - librte-meta-mempool
  - librte-meta-net  # the poll-mode drivers, which Open vSwitch only recommends
  - libvirt-daemon-system
  - neutron-openvswitch-agent
  - nova-compute
  - nova-compute-qemu
  - openvswitch-switch-dpdk
  - qemu-system-x86

__nova_node_vars: "{{ lab_host.machine.vars }}"
__nova_node_switch: "{{ __nova_node.plan.switch }}"
__nova_node_program: >-
  /usr/lib/{{ 'openvswitch-switch-dpdk/ovs-vswitchd-dpdk' if __nova_node_switch.datapath == 'dpdk' else 'openvswitch-switch/ovs-vswitchd' }}
__nova_node_agents: [neutron-openvswitch-agent, nova-compute]
__nova_node_socket_folder: /run/vhost-user

__nova_node_services:
  name: compute-node
  units: "{{ ['openvswitch-switch', 'ovs-vswitchd', 'ovsdb-server', 'libvirtd'] + __nova_node_agents }}"
  settings: "{{ __nova_node.plan }}"
  files:
    - path: /etc/nova/nova.conf
      content: "{{ lookup('ansible.builtin.template', 'nova.conf.j2') }}"
      owner: nova
    - path: /etc/neutron/neutron.conf
      content: "{{ lookup('ansible.builtin.template', 'neutron.conf.j2') }}"
      owner: neutron
    - path: /etc/neutron/plugins/ml2/openvswitch_agent.ini
      content: "{{ lookup('ansible.builtin.template', 'openvswitch_agent.ini.j2') }}"
    - path: /etc/libvirt/qemu.conf
      content: "{{ lookup('ansible.builtin.template', 'qemu.conf.j2') }}"
    - path: /etc/systemd/system/ovs-vswitchd.service.d/vcpe.conf
      content: "{{ lookup('ansible.builtin.template', 'ovs-vswitchd.conf.j2') }}"
    # It is started only once it has loaded, and has heard from the controller, which may be starting too.
    - path: /etc/systemd/system/nova-compute.service.d/vcpe.conf
      content: "# Written by vcpe.\n[Service]\nTimeoutStartSec=500\n"
    # Debian's would override the virt_type of nova.conf.
    - path: /etc/nova/nova-compute.conf
      content: "# Written by vcpe. See nova.conf.\n"
    - path: /etc/tmpfiles.d/vcpe.conf
      content: "d {{ __nova_node_socket_folder }} 0750 libvirt-qemu libvirt-qemu\n"
