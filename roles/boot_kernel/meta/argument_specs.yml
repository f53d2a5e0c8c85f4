---
argument_specs:
  main:
    short_description: Add a default GRUB entry with a kernel and boot parameters, and leave Debian's own entries as they are
    options:
      boot_kernel_plan:
        type: dict
        required: true
        description: The server's tuning plan.
