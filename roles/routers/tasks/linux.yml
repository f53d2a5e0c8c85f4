---
# No module configures a namespace's addresses and routes.
- name: Configure the Linux routers
  ansible.builtin.command:
    argv: [ip, netns, exec, "{{ router.namespace }}", sh, -e]
    stdin: "{{ lookup('ansible.builtin.template', 'linux-router.sh.j2') }}"
  loop: "{{ routers_plan }}"
  loop_control:
    loop_var: router
    label: "{{ router.name }}"
  changed_when: true
