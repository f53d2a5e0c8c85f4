---
- name: Start and await {{ daemon_list | map(attribute='name') | join(', ') }}
  vcpe.lab.daemons:
    part: "{{ daemon_part }}"
    start: "{{ daemon_list }}"
    timeout_s: "{{ daemon_timeout_s }}"
