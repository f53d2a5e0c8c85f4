---
- name: Clear the chain unless it runs as planned
  vcpe.lab.part:
    name: chain
    plan: ["{{ routers_plan }}", "{{ routers_bridge }}"]
  register: __routers_part

- name: Build the chain
  ansible.builtin.include_tasks: build.yml
  when: __routers_part.build
