---
argument_specs:
  main:
    short_description: Add a default GRUB entry with a kernel and boot parameters, and leave Debian's own entries as they are
    options:
      boot_kernel_parameters:
        type: list
        elements: str
        default: []
        description: Boot parameters to add to the host's own, one word each.
      boot_kernel_realtime:
        type: bool
        description: Whether to boot the real-time kernel or the stock one. Unset, the entry keeps the kind that runs.
      boot_kernel_reboot_ok:
        type: bool
        default: false
        description: Reboot if the running kernel differs. Otherwise the role sets boot_kernel_reboot_required.
