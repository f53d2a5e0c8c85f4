---
argument_specs:
  main:
    short_description: Give cards to vfio-pci, also after each reboot, and give back any other that this role took
    options:
      nic_binding_cards:
        type: list
        elements: str
        default: []
        description: >-
          All the cards that DPDK is to have, by interface name or by PCI address in quotes. A name still works once
          its card is bound.
