---
- name: Set the kernel and its parameters
  tags: [boot_kernel]
  block:
    - name: Check the host, and read how it boots
      vcpe.lab.boot_state:
        parameters: "{{ boot_kernel_parameters }}"
        realtime: "{{ boot_kernel_realtime }}"
        reboot_ok: "{{ boot_kernel_reboot_ok }}"
        script: "{{ __boot_kernel_script }}"
        packages: "{{ __boot_kernel_realtime_packages }}"
      register: __boot_kernel

    # Before the package: a new real-time kernel would otherwise be the default for a moment, without its parameters.
    - name: Write the script for GRUB's entry
      ansible.builtin.template:
        src: grub-entry.sh.j2
        dest: "{{ __boot_kernel_script }}"
        mode: "0755"
      when: __boot_kernel.entry and __boot_kernel.script != lookup('ansible.builtin.template', 'grub-entry.sh.j2')
      notify: Update GRUB's menu

    - name: Put the new boot on trial, with the running one to fall back to
      vcpe.lab.boot_trial:
        record: "{{ __boot_kernel_last_good }}"
      when: __boot_kernel.entry and __boot_kernel.reboot
      notify: Update GRUB's menu

    - name: Remove the script for GRUB's entry
      ansible.builtin.file:
        path: "{{ __boot_kernel_path }}"
        state: absent
      loop: ["{{ __boot_kernel_last_good }}", "{{ __boot_kernel_script }}"]
      loop_control: {loop_var: __boot_kernel_path}
      when: __boot_kernel.script is truthy and not __boot_kernel.entry

    - name: Install the real-time kernel
      ansible.builtin.include_role:
        name: vcpe.lab.packages
      vars:
        packages_names: "{{ __boot_kernel.packages }}"
      when: __boot_kernel.packages is truthy

    - name: Compare GRUB's menu, which a run that was cut short leaves stale
      vcpe.lab.check_menu:
        menu: "{{ __boot_kernel_menu }}"
        stamp: "{{ __boot_kernel_stamp if __boot_kernel.entry else '' }}"
      notify: Update GRUB's menu

    - name: Run the handlers
      ansible.builtin.meta: flush_handlers

    - name: Boot into the entry
      ansible.builtin.include_tasks: reboot.yml
      when: __boot_kernel.reboot

    - name: Keep GRUB from falling back, now that the host answers
      vcpe.lab.boot_trial:

    - name: Tell whether a reboot is still due
      ansible.builtin.set_fact:
        boot_kernel_reboot_required: "{{ __boot_kernel.reboot_required }}"
