---
- name: Make the guests' config drives
  vcpe.lab.config_drive:
    guest: "{{ router.guest }}"
    user_data: "{{ lookup('ansible.builtin.template', 'router.conf.j2') }}"
  loop: "{{ routers_plan }}"
  loop_control:
    loop_var: router
    label: "{{ router.name }}"

- name: Boot the guests
  ansible.builtin.import_role:
    name: vcpe.lab.daemon
    rolespec_validate: false
  vars:
    daemon_part: chain
    daemon_list: "{{ routers_plan | map(attribute='daemon') }}"

- name: Pin the guests' vCPUs
  vcpe.lab.pin_vcpus:
    running: "{{ routers_plan | map(attribute='guest') }}"
