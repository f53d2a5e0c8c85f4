---
- name: Install what the lab and its tests need
  hosts: local
  gather_facts: false
  become: true
  tasks:
    - name: Install the packages
      ansible.builtin.import_role:
        name: vcpe.lab.packages
      vars:
        packages_names: "{{ lab_packages.any_host + lab_packages.node + ['procps', 'sudo', 'tshark'] }}"
  vars_files:
    - ../roles/lab/vars/main.yml
