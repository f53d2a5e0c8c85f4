---
__boot_kernel_realtime_packages: {debian x86_64: linux-image-rt-amd64, debian aarch64: linux-image-rt-arm64}
__boot_kernel_script: /etc/grub.d/45_vcpe
__boot_kernel_last_good: /boot/grub/vcpe-last-good
__boot_kernel_menu: /boot/grub/grub.cfg
__boot_kernel_flavour: "{{ 'real-time' if __boot_kernel.boot.realtime else 'stock' }}"
__boot_kernel_stamp: "# vcpe: the {{ __boot_kernel_flavour }} kernel, with {{ __boot_kernel.boot.parameters | last | default('nothing more') }}"
