---
- name: Install what the lab and its tests need
  hosts: local
  gather_facts: false
  become: true
  vars:
    arguments: "{{ lookup('ansible.builtin.env', 'ARGUMENTS') }}"
    for_lab_tests: >-
      {{ lab_packages.any_host + lab_packages.compiler + lab_packages.dpdk + lab_packages.switch
         + lab_packages.netfilter + lab_packages.neighbours + lab_packages.tcp + lab_packages.simulator
         + ['chromium', 'procps', 'sudo', 'tshark'] }}
    for_node_tests: >-
      {{ lab_packages.server + lab_packages.images + lab_packages.guests
         + ['debian-archive-keyring', 'e2fsprogs', 'mmdebstrap', 'openssh-client', 'openssh-server'] }}
    for_cloud_tests: "{{ lab_packages.server + lab_packages.images + ['qemu-utils'] }}"
  vars_files:
    - ../roles/lab/vars/main.yml
  tasks:
    - name: Install the packages
      ansible.builtin.import_role:
        name: vcpe.lab.packages
      vars:
        packages_names: >-
          {{ for_lab_tests + (for_node_tests if arguments is search('tests/(node|rack)') else [])
             + (for_cloud_tests if 'tests/cloud' in arguments else []) }}
