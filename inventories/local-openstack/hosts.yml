---
# A controller and two compute nodes, as systemd containers on this machine that have no route out.
# Ansible and the cloud's clients reach them through forwarders on loopback.
all:
  vars:
    ansible_python_interpreter: /usr/bin/python3
    lab_local: true
    lab_runtime: openstack
    lab_secrets_dir: ~/.cache/vcpe/local-openstack
    campaign_file: emulated
  children:
    tester:
      hosts:
        local:
          ansible_connection: local
    controller:
      hosts:
        controller-1:
          ansible_host: 127.198.19.10
          lab_address: 198.19.0.10
          lab_public_address: 127.198.19.10
    compute:
      vars:
        lab_ports: {lan: lan, wan: wan}
      hosts:
        baseline-1:
          ansible_host: 127.198.19.11
          lab_address: 198.19.0.11
          lab_profile: baseline
          lab_tester_ports: {lan: lan0, wan: wan0}
        tuned-1:
          ansible_host: 127.198.19.12
          lab_address: 198.19.0.12
          lab_profile: tuned
          lab_tester_ports: {lan: lan1, wan: wan1}
    containers:
      children:
        controller:
        compute:
      vars:
        ansible_user: root
        ansible_become: false
        ansible_port: 2222
        ansible_ssh_private_key_file: "{{ lab_secrets_dir | expanduser }}/key"
        ansible_ssh_common_args: >-
          -F none -o IdentitiesOnly=yes -o
          {{ ('UserKnownHostsFile="' ~ lab_secrets_dir | expanduser ~ '/known_hosts"') | quote }}
