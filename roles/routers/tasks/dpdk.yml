---
- name: Write the DPDK routers' configuration
  vcpe.lab.text_file:
    path: "{{ router.config }}"
    content: "{{ lookup('ansible.builtin.template', 'router.conf.j2') }}"
  loop: "{{ routers_plan }}"
  loop_control:
    loop_var: router
    label: "{{ router.name }}"

- name: Keep the CPUs that they sleep on from halting
  vcpe.lab.keep_awake:
    cpus: "{{ routers_plan | map(attribute='awake_cpu') | reject('none') }}"

- name: Start the DPDK routers
  ansible.builtin.import_role:
    name: vcpe.lab.daemon
    rolespec_validate: false
  vars:
    daemon_part: chain
    daemon_list: "{{ routers_plan | map(attribute='daemon') }}"
