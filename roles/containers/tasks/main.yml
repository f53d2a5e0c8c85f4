---
- name: Install what builds and reaches the containers
  ansible.builtin.import_role:
    name: vcpe.lab.packages
    rolespec_validate: false
  vars:
    packages_names: [debian-archive-keyring, ethtool, iproute2, mmdebstrap, openssh-client, socat]

- name: Build the containers' root with OpenStack's packages, unless it is cached
  vcpe.lab.container_root:
    containers: "{{ __containers_hosts }}"
    hosts: "{{ lab_host.hosts }}"
    packages: "{{ lab_packages.any_host + lab_packages.neighbours + __containers_packages }}"
    tester_namespace: "{{ __containers_tester_namespace }}"
  register: __containers_root

- name: Clear the containers unless they run as planned
  vcpe.lab.part:
    name: wiring
    plan: "{{ __containers_root.rack }}"
  register: __containers_part

- name: Boot the containers
  ansible.builtin.include_tasks: boot.yml
  when: __containers_part.build

- name: Get the nodes' hugepages, which are this machine's
  vcpe.lab.container_hugepages:
    machine: "{{ lab_host.machine }}"
    hosts: "{{ lab_host.hosts }}"
    blocks: "{{ containers_blocks | default(none) }}"

- name: Remember the wiring
  ansible.builtin.set_fact:
    wiring_local: # noqa: var-naming[no-role-prefix]
      tester: {namespace: "{{ __containers_tester_namespace }}"}
