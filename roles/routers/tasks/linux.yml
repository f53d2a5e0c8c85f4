---
# No module configures a namespace's addresses and routes.
- name: Configure the Linux routers
  vcpe.lab.execute:
    argv: [ip, netns, exec, "{{ router.namespace }}", sh, -ec, "{{ lookup('ansible.builtin.template', 'linux-router.sh.j2') }}"]
    purpose: configure {{ router.name }}
  loop: "{{ routers_plan }}"
  loop_control:
    loop_var: router
    label: "{{ router.name }}"
