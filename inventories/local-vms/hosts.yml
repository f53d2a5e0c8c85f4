---
# As local, but each router is a QEMU guest: with KVM where it is usable, and emulated elsewhere.
all:
  children:
    compute:
      hosts:
        local:
    tester:
      hosts:
        local:
  hosts:
    local:
      ansible_connection: local
      ansible_python_interpreter: /usr/bin/python3
      lab_local: true
      lab_profile: tuned
      lab_topology: chain
      lab_runtime: qemu
      campaign_file: emulated
