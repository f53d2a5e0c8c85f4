---
# As a fact, because the other hosts cannot see this one's role defaults.
- name: Share the host's variables
  ansible.builtin.set_fact:
    __lab_variables:
      name: "{{ inventory_hostname }}"
      is_node: "{{ __lab_is_node }}"
      is_tester: "{{ __lab_is_tester }}"
      is_container: "{{ __lab_in_container }}"
      controller: "{{ __lab_controller if groups.controller | default([]) else none }}"
      local: "{{ lab_local }}"
      tester_backend: "{{ lab_tester_backend }}"
      profile: "{{ lab_profile }}"
      topology: "{{ lab_topology }}"
      runtime: "{{ lab_runtime }}"
      ports: "{{ lab_ports }}"
      tester_ports: "{{ lab_tester_ports }}"
      cpus: "{{ lab_cpus }}"
      nic_node: "{{ lab_nic_node }}"
      reboot_ok: "{{ lab_reboot_ok }}"
      cloud: "{{ lab_cloud }}"
      cloud_host: "{{ lab_cloud_host }}"
      ssh: "{{ lab_ssh }}"
      networks: "{{ lab_networks }}"
      router: "{{ lab_router }}"
      heavy_load_ok: "{{ lab_heavy_load_ok }}"
      secrets_dir: "{{ lab_secrets_dir }}"
