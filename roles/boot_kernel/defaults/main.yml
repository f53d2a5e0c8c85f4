---
boot_kernel_parameters: []
boot_kernel_realtime: null
boot_kernel_reboot_ok: false
