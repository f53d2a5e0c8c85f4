---
- name: Read the host's facts and ports, and plan its CPUs
  vcpe.lab.survey:
    variables: "{{ ansible_play_hosts | map('extract', hostvars, '__lab_variables') }}"
    # Only the first time, so that a warning is not repeated.
    names: "{{ [] if lab_host.survey is defined else query('ansible.builtin.varnames', '^lab_') }}"
  register: lab_host
