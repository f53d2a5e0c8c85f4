---
- name: Leave the control machine's reboot to its user
  ansible.builtin.fail:
    msg: The profile is set for the next boot, but Ansible runs on this host. Reboot it, then run this again.
  when: ansible_connection | default('ssh') is search('local$') and not ansible_check_mode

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
