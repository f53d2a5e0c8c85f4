---
- name: Read the host's facts and ports, and plan its CPUs
  vcpe.lab.survey:
    variables: "{{ ansible_play_hosts | map('extract', hostvars, '__lab_variables') }}"
  register: lab_host
