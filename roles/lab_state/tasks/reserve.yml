---
- name: Reserve the node in its cloud
  vcpe.lab.cloud_reserve:
    node: "{{ __lab_state_host }}"
    lab: "{{ __lab_state_lab }}"
