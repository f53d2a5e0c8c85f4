---
# What an inventory says about each host. docs/commands.md has examples.

# The host is node and tester at once, in network namespaces, and is not tuned.
lab_local: false
# baseline, tuned, as-found, or a mapping with a base and the knobs that differ.
# site.yml leaves the host in it, and a campaign runs that profile on this node.
lab_profile: "{{ 'baseline' if 'compute' in group_names else 'tuned' }}"
# The chain that site.yml leaves running.
lab_topology: single
# Routers run in a namespace, or in qemu.
lab_runtime: namespace
# A node's two ports, as {lan: NAME_OR_PCI_ADDRESS, wan: ...}, and the tester's two that are cabled to them.
lab_ports: null
lab_tester_ports: null
# Any of routers, housekeeping, pmd, vnf, isolated and hugepages_mb, in place of the planner's choice.
lab_cpus: {}
# The NUMA node to plan on. By default it is the ports'.
lab_nic_node: null
# Without this, a profile that needs a reboot is refused, and nothing is changed.
lab_reboot_ok: false
