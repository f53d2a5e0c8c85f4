---
argument_specs:
  main:
    short_description: Run a private Open vSwitch, with or without DPDK
    options:
      vswitch_plan:
        type: dict
        required: true
        description: The switch of a node's layout.
