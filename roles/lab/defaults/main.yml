---
# What an inventory says about each host. docs/variables.md has examples.

# The host is this machine or a container on it, and is not tuned.
lab_local: false
# baseline, tuned, as-found, or a mapping with a base and the knobs that differ.
# site.yml leaves the host in it, and a campaign runs that profile on this node.
lab_profile: "{{ 'baseline' if 'compute' in group_names else 'tuned' }}"
# The chain that site.yml leaves running.
lab_topology: single
# Routers run in a namespace, in qemu, or on openstack.
lab_runtime: namespace
# A node's two ports, as {lan: NAME_OR_PCI_ADDRESS, wan: ...}, and the tester's two that are cabled to them.
lab_ports: null
lab_tester_ports: null
# On the tester's host: af_packet, or dpdk.
lab_tester_backend: af_packet
# Any of routers, housekeeping, pmd, vnf, isolated and hugepages_mb, in place of the planner's choice.
lab_cpus: {}
# The NUMA node to plan on. By default it is the ports'.
lab_nic_node: null
# Without this, a profile that needs a reboot is refused, and nothing is changed.
lab_reboot_ok: false

# The rest are for lab_runtime: openstack. The controller also reads lab_address and lab_public_address.
# An entry of clouds.yaml: the node belongs to that existing cloud, and is not changed.
lab_cloud: null
# The node's name in Nova.
lab_cloud_host: "{{ inventory_hostname }}"
# Whether a node of an existing cloud may be read over SSH.
lab_ssh: true
# Physnets, VLAN ids or existing networks, as {lan: ..., wan: ..., inner: ...}.
lab_networks: {}
# Any of image, template, flavor, size and boot_s, in place of our router's.
lab_router: {}
# Whether a campaign may send more on an existing cloud than is surely harmless.
lab_heavy_load_ok: false
# Where the control machine keeps our cloud's passwords. By default, a folder in ~/.local/state/vcpe.
lab_secrets_dir: null
