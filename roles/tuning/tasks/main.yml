---
- name: Tune the host
  tags: [tuning]
  block:
    - name: Check the host, and plan its tuning
      vcpe.lab.plan_tuning:
        profile: "{{ tuning_profile }}"
        ports: "{{ tuning_ports }}"
        cpus: "{{ tuning_cpus }}"
        nic_node: "{{ tuning_nic_node }}"
        realtime_vcpus: "{{ tuning_realtime_vcpus }}"
      register: __tuning

    - name: Set the kernel and its parameters
      ansible.builtin.include_role:
        name: vcpe.lab.boot_kernel
      vars:
        # Without the mark, which that role adds.
        boot_kernel_parameters: "{{ __tuning.plan.boot.parameters[:-1] }}"
        boot_kernel_realtime: "{{ __tuning.plan.boot.realtime }}"
        boot_kernel_reboot_ok: "{{ tuning_reboot_ok }}"
      when: __tuning.plan is truthy

    - name: Tell what the switch needs, and whether a reboot is still due
      ansible.builtin.set_fact:
        tuning_switch: "{{ __tuning.switch }}"
        tuning_reboot_required: "{{ __tuning.plan is truthy and boot_kernel_reboot_required | default(__tuning.plan.reboot) }}"

    - name: Set what needs no reboot
      ansible.builtin.include_role:
        name: vcpe.lab.tuned_profile
      vars:
        tuned_profile_sections: "{{ __tuning.plan.tuned }}"
        tuned_profile_script: "{{ __tuning.plan.tuned_script }}"
        # A host answers SSH before tuned has done its work, and a reload returns only after that.
        tuned_profile_reload: "{{ __tuning.plan.reboot and not tuning_reboot_required }}"
      when: __tuning.plan is truthy

    # Only after the reboot, which may be what turns the IOMMU on.
    - name: Give each port to the driver that the profile needs
      ansible.builtin.include_role:
        name: vcpe.lab.nic_binding
      vars:
        nic_binding_cards: "{{ __tuning.plan.dpdk_cards }}"
      when: __tuning.plan is truthy and not (tuning_reboot_required and __tuning.plan.dpdk_cards)
