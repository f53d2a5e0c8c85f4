---
__boot_kernel_flavour: "{{ 'real-time' if boot_kernel_plan.boot.realtime else 'stock' }}"
__boot_kernel_stamp: "# vcpe: the {{ __boot_kernel_flavour }} kernel, with {{ boot_kernel_plan.boot.parameters | last | default('nothing more') }}"
__boot_kernel_menu_has_ours: [grep, -qxF, "{{ __boot_kernel_stamp }}", /boot/grub/grub.cfg]
__boot_kernel_menu_lacks_ours: [sh, -c, "! grep -qs 45_vcpe /boot/grub/grub.cfg"]
