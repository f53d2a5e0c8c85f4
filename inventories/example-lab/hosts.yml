---
# Two nodes, and a tester with a pair of ports for each. Put in your addresses and ports.
# For one node that plays both parts, delete baseline-1.
all:
  vars:
    ansible_user: root  # or a user who may use sudo
    ansible_python_interpreter: /usr/bin/python3
    lab_runtime: openstack  # or qemu, for no cloud
    lab_reboot_ok: false  # set it once the servers may reboot
    campaign_file: quick
  children:
    compute:
      hosts:
        baseline-1:
          ansible_host: 192.0.2.11
          lab_profile: baseline
          lab_ports: {lan: ens1f0, wan: ens1f1}
          lab_tester_ports: {lan: ens1f0, wan: ens1f1}
        tuned-1:
          ansible_host: 192.0.2.12
          lab_profile: tuned
          lab_ports: {lan: ens1f0, wan: ens1f1}
          lab_tester_ports: {lan: ens2f0, wan: ens2f1}
    tester:
      hosts:
        tester-1:
          ansible_host: 192.0.2.10
    # A controller belongs on the tester's host, where isolation keeps it to the housekeeping cores.
    controller:
      hosts:
        tester-1:
