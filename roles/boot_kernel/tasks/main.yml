---
# Before the packages: a new real-time kernel would otherwise be the default for a moment, without its parameters.
- name: Write the script for GRUB's entry
  vcpe.lab.text_file:
    path: /etc/grub.d/45_vcpe
    content: "{{ lookup('ansible.builtin.template', 'grub-entry.sh.j2') if boot_kernel_plan.needs_entry else '' }}"
    executable: true

- name: Install the kernel and the tools that the profile needs
  ansible.builtin.import_role:
    name: vcpe.lab.packages
    rolespec_validate: false
  vars:
    packages_names: "{{ boot_kernel_plan.packages }}"

- name: Update GRUB's menu
  vcpe.lab.execute:
    argv: [update-grub]
    purpose: make GRUB boot the newest {{ __boot_kernel_flavour }} kernel
    goal: "{{ __boot_kernel_menu_has_ours if boot_kernel_plan.needs_entry else __boot_kernel_menu_lacks_ours }}"
    timeout_s: 600
