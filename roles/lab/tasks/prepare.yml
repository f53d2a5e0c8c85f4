---
- name: Check the inventory
  ansible.builtin.assert:
    that: groups.compute | default([]) == groups.tester | default([]) == [inventory_hostname]
    fail_msg: The groups compute and tester must each hold one host, and the same one.
    quiet: true

- name: Install the packages
  ansible.builtin.import_role:
    name: vcpe.lab.packages
  vars:
    packages_names: "{{ lab_packages }}"

- name: Build the tester
  ansible.builtin.import_role:
    name: vcpe.lab.c_build
  vars:
    c_build_source: benchmarks/tester
    c_build_program: vcpe-tester

- name: Remember where the tester is
  ansible.builtin.set_fact:
    __lab_tester_program: "{{ c_build_result.path }}"

- name: Build the DPDK router
  ansible.builtin.import_role:
    name: vcpe.lab.c_build
  vars:
    c_build_source: vnf_images/dpdk-router
    c_build_program: vcpe-router
    c_build_libraries: [libdpdk]

- name: Wire the node to the tester
  ansible.builtin.import_role:
    name: vcpe.lab.wiring

- name: Remember the programs and the wiring
  ansible.builtin.set_fact:
    lab_programs:
      tester: "{{ __lab_tester_program }}"
      router: "{{ c_build_result.path }}"
    lab_wiring:
      node: {namespace: "{{ wiring_node_namespace }}", ports: "{{ wiring_node_ports }}"}
      tester: {namespace: "{{ wiring_tester_namespace }}", ports: "{{ wiring_tester_ports }}"}
