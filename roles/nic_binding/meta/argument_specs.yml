---
argument_specs:
  main:
    short_description: Give cards to vfio-pci, also after each reboot, and give back any other that this role took
    options:
      nic_binding_cards:
        type: list
        required: true
        description: PCI addresses.
