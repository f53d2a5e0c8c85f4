---
argument_specs:
  main:
    short_description: Put a server in a profile, undoing every knob that the profile lacks
    options:
      tuning_profile:
        type: raw
        default: as-found
        description: >-
          One of tuned, baseline and as-found, or a mapping with one of them as its base, and knobs. The profile
          as-found changes nothing.
      tuning_ports:
        type: list
        elements: str
        default: []
        description: >-
          The data ports, by name or PCI address. The CPUs are planned on their NUMA node, and the dpdk datapath gives
          them to vfio-pci.
      tuning_cpus:
        type: dict
        default: {}
        description: Overrides of the CPU plan, among routers, housekeeping, pmd, vnf, isolated and hugepages_mb.
      tuning_nic_node:
        type: int
        description: >-
          The NUMA node to plan on. Default: that of the ports.
      tuning_realtime_vcpus:
        type: bool
        default: false
        description: >-
          Guests will poll at real-time priority. So pinning with isolation turns real-time throttling off, and raises
          the kernel's threads on the isolated CPUs above them.
      tuning_reboot_ok:
        type: bool
        default: false
        description: Reboot if the running kernel differs. Otherwise the role sets tuning_reboot_required.
