---
argument_specs:
  main:
    short_description: Give cards to vfio-pci, also after each reboot, and give back any other that this role took
    options:
      nic_binding_cards:
        type: list
        elements: str
        default: []
        description: Network cards, by interface name or PCI address. One that the host needs is refused.
