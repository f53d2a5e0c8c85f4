---
- name: Install what the benchmarks need
  hosts: local
  gather_facts: false
  become: true
  vars_files:
    - ../../roles/lab/vars/main.yml
  tasks:
    - name: Install the packages
      ansible.builtin.import_role:
        name: vcpe.lab.packages
      vars:
        packages_names: >-
          {{ lab_packages.any_host + lab_packages.compiler + lab_packages.dpdk + lab_packages.netfilter
             + ['dpdk-dev', 'iperf3', 'mgen', 'procps', 'sockperf', 'time', 'tshark'] }}
