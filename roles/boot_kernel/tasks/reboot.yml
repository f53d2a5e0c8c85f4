---
- name: Leave the control machine's reboot to its user
  vcpe.lab.allow_reboot:

- name: Reboot
  ansible.builtin.reboot:
    msg: vcpe is changing this host's kernel or its parameters
    reboot_timeout: 1800

- name: Check that the host booted as planned
  vcpe.lab.check_boot:
    boot: "{{ __boot_kernel.boot }}"
