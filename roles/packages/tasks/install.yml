---
- name: Install the missing packages
  tags: [packages, uninterruptible]
  block:
    - name: Update the package lists
      ansible.builtin.apt:
        update_cache: true
        update_cache_retries: 2
      # One dead third-party source fails the update. If Debian's own did, the next task says so.
      failed_when: false

    - name: Install Debian's packages
      ansible.builtin.apt:
        name: "{{ __packages_before.missing }}"
        install_recommends: false
        policy_rc_d: 101
        lock_timeout: 300
  always:
    - name: Keep the new services from starting at boot
      vcpe.lab.disable_new_services:
        earlier: "{{ __packages_before.boot_links }}"
