---
argument_specs:
  main:
    short_description: Put a server in a profile, undoing every knob that the profile lacks
    options:
      tuning_profile:
        type: raw
        default: as-found
        description: tuned, baseline or as-found, or a mapping with one of them as its base, and knobs.
      tuning_ports:
        type: list
        elements: str
        default: []
        description: The data ports, by name or PCI address. With the dpdk datapath, they go to vfio-pci.
      tuning_cpus:
        type: dict
        default: {}
        description: Overrides of the CPU plan, among routers, housekeeping, pmd, vnf, isolated and hugepages_mb.
      tuning_nic_node:
        type: int
        description: The NUMA node to plan on, if not the ports'.
      tuning_realtime_vcpus:
        type: bool
        default: false
        description: Guests will poll at real-time priority, so pinning with isolation turns real-time throttling off.
      tuning_reboot_ok:
        type: bool
        default: false
        description: Reboot if the running kernel differs. Otherwise the role sets tuning_reboot_required.
