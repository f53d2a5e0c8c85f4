---
argument_specs:
  main:
    short_description: Run a chain of Linux or DPDK routers in namespaces or guests, on the switch's bridge
    options:
      routers_plan:
        type: list
        elements: dict
        required: true
        description: The routers of a node's layout.
      routers_bridge:
        type: dict
        required: true
        description: The bridge of the same layout.
