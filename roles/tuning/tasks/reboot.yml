---
- name: Leave the control machine's reboot to its user
  vcpe.lab.allow_reboot:

- name: Reboot
  ansible.builtin.reboot:
    msg: vcpe is changing this host's profile
    reboot_timeout: 1800

- name: Check that the host booted as planned
  vcpe.lab.check_boot:
    boot: "{{ __tuning.plan.boot }}"

- name: Take the lock again, which the reboot cleared
  ansible.builtin.import_role:
    name: vcpe.lab.lab_state
    rolespec_validate: false
