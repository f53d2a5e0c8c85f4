---
# As a fact, because the other hosts cannot see this one's role defaults.
- name: Share the host's variables
  ansible.builtin.set_fact:
    __lab_variables:
      name: "{{ inventory_hostname }}"
      is_node: "{{ __lab_is_node }}"
      is_tester: "{{ __lab_is_tester }}"
      local: "{{ lab_local }}"
      profile: "{{ lab_profile }}"
      topology: "{{ lab_topology }}"
      runtime: "{{ lab_runtime }}"
      ports: "{{ lab_ports }}"
      tester_ports: "{{ lab_tester_ports }}"
      cpus: "{{ lab_cpus }}"
      nic_node: "{{ lab_nic_node }}"
      reboot_ok: "{{ lab_reboot_ok }}"

- name: Read the host's facts and ports, and plan its CPUs
  vcpe.lab.survey:
    variables: "{{ ansible_play_hosts | map('extract', hostvars, '__lab_variables') }}"
  register: lab_host
