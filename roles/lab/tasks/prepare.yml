---
- name: Install the packages
  ansible.builtin.import_role:
    name: vcpe.lab.packages
    rolespec_validate: false
  vars:
    packages_names: "{{ lab_host.needs | select('in', lab_packages) | map('extract', lab_packages) | flatten }}"

- name: Build the tester
  vcpe.lab.program:
    source: benchmarks/tester
    program: vcpe-tester
    libraries: "{{ ['libdpdk'] if __lab_tester_uses_dpdk else [] }}"
    options: ["-Ddpdk={{ __lab_tester_uses_dpdk | string | lower }}"]
  vars:
    __lab_tester_uses_dpdk: "{{ __lab_vars.tester_backend == 'dpdk' }}"
  register: __lab_tester_program
  when: __lab_vars.is_tester

- name: Build the DPDK router
  vcpe.lab.program:
    source: vnf_images/dpdk-router
    program: vcpe-router
    libraries: [libdpdk]
  register: __lab_router_program
  when: "'router' in lab_host.needs"

- name: Build the routers' images
  ansible.builtin.include_role:
    name: vcpe.lab.router_images
  vars:
    router_images_dpdk_router: "{{ __lab_router_program.path }}"
  when: "'images' in lab_host.needs"

- name: Remember the programs
  ansible.builtin.set_fact:
    lab_programs:
      tester: "{{ __lab_tester_program.path | default(none) }}"
      router: "{{ __lab_router_program.path | default(none) }}"
      images: "{{ router_images_result.paths | default({}) }}"

- name: Tune the tester's host
  ansible.builtin.include_role:
    name: vcpe.lab.server
    rolespec_validate: false
  vars:
    server_profile: "{{ lab_host.machine.vars.profile }}"
  when: not (__lab_vars.is_node or lab_host.machine.vars.local)

- name: Wire the tester
  vcpe.lab.wire:
    machine: "{{ lab_host.machine }}"
    profile: "{{ lab_host.machine.vars.profile }}"
  when: __lab_vars.is_tester and groups.containers | default([]) | length == 0

- name: Note that there will be things in a cloud
  vcpe.lab.note_cloud:
  when: __lab_vars.is_tester and lab_host.hosts | selectattr('on_cloud') | length > 0
