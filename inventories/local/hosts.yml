---
# This machine plays every part, in network namespaces that have no route out.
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
      campaign_file: quick
