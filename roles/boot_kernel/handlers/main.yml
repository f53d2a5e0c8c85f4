---
- name: Update GRUB's menu
  ansible.builtin.command: update-grub
  changed_when: true

- name: Check that update-grub gave the menu the kernel that was asked for
  vcpe.lab.check_menu:
    menu: "{{ __boot_kernel_menu }}"
    stamp: "{{ __boot_kernel_stamp if __boot_kernel.entry else '' }}"
    must_hold: true
  listen: Update GRUB's menu
