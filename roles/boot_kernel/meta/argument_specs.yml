---
argument_specs:
  main:
    short_description: Add a default GRUB entry with a kernel and boot parameters, and leave Debian's own entries as they are
    options:
      boot_kernel_parameters:
        type: list
        elements: str
        default: []
        description: >-
          Parameters that follow those of /etc/default/grub. Each is one word of ASCII, with no quote or backslash,
          and reaches the kernel as written.
      boot_kernel_realtime:
        type: bool
        description: >-
          With true, install Debian's real-time kernel and boot the newest one. With false, boot the newest stock
          kernel. Default: the kind that runs.
      boot_kernel_reboot_ok:
        type: bool
        default: false
        description: >-
          Reboot if the running kernel or its parameters differ, and check how the host came back.
