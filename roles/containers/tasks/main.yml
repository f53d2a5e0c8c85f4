---
# Boots the hosts of the group containers on this machine, and cables them to the tester.
- name: Install what builds and reaches the containers
  ansible.builtin.import_role:
    name: vcpe.lab.packages
    rolespec_validate: false
  vars:
    packages_names: [debian-archive-keyring, ethtool, iproute2, mmdebstrap, mount, openssh-client, socat]

- name: Build the containers' root with OpenStack's packages, unless it is cached
  vcpe.lab.container_root:
    containers: "{{ __containers_hosts }}"
    hosts: "{{ lab_host.hosts }}"
    packages: "{{ lab_packages.any_host + lab_packages.neighbours + __containers_packages }}"
  register: __containers_root

- name: Boot the containers, and get their hugepages
  vcpe.lab.boot_containers:
    rack: "{{ __containers_root.rack }}"
    facts: "{{ lab_host.machine.facts }}"
    hosts: "{{ lab_host.hosts }}"
    blocks: "{{ containers_blocks | default(none) }}"
