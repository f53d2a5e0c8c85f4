---
- name: Prepare the server
  ansible.builtin.include_tasks: server.yml
  when: not __node_vars.local

- name: Run the switch and the chain
  vcpe.lab.deploy_chain:
    site:
      machine: "{{ lab_host.machine }}"
      router_program: "{{ lab_programs.router }}"
      router_images: "{{ lab_programs.images }}"
    profile: "{{ __node_profile }}"
    topology: "{{ __node_topology }}"
  register: node_chain
