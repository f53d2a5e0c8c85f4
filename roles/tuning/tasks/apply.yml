---
- name: Plan the tuning
  vcpe.lab.plan_tuning:
    machine: "{{ lab_host.machine }}"
    profile: "{{ tuning_profile }}"
  register: __tuning

- name: Stop the routers and the switch in order, which a shutdown would not
  vcpe.lab.clear_lab:
  when: __tuning.plan.reboot

- name: Set the kernel and its parameters
  ansible.builtin.import_role:
    name: vcpe.lab.boot_kernel
    rolespec_validate: false
  vars:
    boot_kernel_plan: "{{ __tuning.plan }}"

- name: Boot into the profile
  ansible.builtin.include_tasks: reboot.yml
  when: __tuning.plan.reboot

- name: Set what needs no reboot
  ansible.builtin.import_role:
    name: vcpe.lab.tuned_profile
    rolespec_validate: false
  vars:
    tuned_profile_sections: "{{ __tuning.plan.tuned }}"
    # A host answers SSH before tuned has done its work, and a reload returns only after that.
    tuned_profile_reload: "{{ __tuning.plan.reboot }}"

# After the reboot, which may be what turns the IOMMU on.
- name: Give each cabled card to the driver that the profile needs
  ansible.builtin.import_role:
    name: vcpe.lab.nic_binding
    rolespec_validate: false
  vars:
    nic_binding_cards: "{{ __tuning.plan.dpdk_cards }}"

- name: Read the host's facts again
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: facts

- name: Remember the knobs
  ansible.builtin.set_fact:
    __tuning_applied: "{{ tuning_profile.knobs }}"
