---
argument_specs:
  main:
    short_description: Run Open vSwitch, libvirt, nova-compute and Neutron's agent as a profile needs them
    options:
      nova_node_profile:
        type: dict
        required: true
        description: The profile that sets the datapath, Nova's CPUs and the reserved hugepages.
