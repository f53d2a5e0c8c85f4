---
# The library checks the values, so that an error can say how to mend them.
argument_specs:
  main:
    short_description: Check a host, take its lab, and install, build and wire all that any profile needs
    options:
      lab_local:
        type: raw
        description: Whether the host is this machine or a container on it.
      lab_profile:
        type: raw
        description: A shipped profile's name, or a mapping with a base and the knobs that differ.
      lab_topology:
        type: raw
        description: The topology that site.yml leaves running, such as single, chain or chain-3.
      lab_runtime:
        type: raw
        description: Where routers run, namespace, qemu or openstack.
      lab_ports:
        type: raw
        description: A node's lan and wan ports, by name or PCI address.
      lab_tester_ports:
        type: raw
        description: The tester's lan and wan ports that are cabled to this node.
      lab_tester_backend:
        type: raw
        description: How the tester drives its ports, af_packet or dpdk.
      lab_cpus:
        type: raw
        description: Any of routers, housekeeping, pmd, vnf, isolated and hugepages_mb, in place of the planner's choice.
      lab_nic_node:
        type: raw
        description: The NUMA node to plan on.
      lab_reboot_ok:
        type: raw
        description: Whether the host may be rebooted.
      lab_cloud:
        type: raw
        description: The entry in clouds.yaml of the existing cloud that the node belongs to.
      lab_cloud_host:
        type: raw
        description: The node's name in Nova.
      lab_ssh:
        type: raw
        description: Whether a node of an existing cloud may be read over SSH.
      lab_networks:
        type: raw
        description: Physnets, VLAN ids or existing networks for lan, wan and inner.
      lab_router:
        type: raw
        description: Any of image, template, flavor, size and boot_s.
      lab_heavy_load_ok:
        type: raw
        description: Whether heavy loads may be sent on an existing cloud.
      lab_secrets_dir:
        type: raw
        description: The folder on the control machine for our cloud's passwords.
      lab_blocks:
        type: list
        elements: dict
        description: The blocks of a campaign that is about to run.
