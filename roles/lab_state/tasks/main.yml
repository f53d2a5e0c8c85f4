---
# The CLI passes its own pid. It then holds the lock until the teardown that it always runs.
- name: Lock the lab, and clear what a killed run left
  vcpe.lab.claim:
    pid: "{{ __lab_state_pid | default(none) }}"
    transient: "{{ __lab_state_pid is defined }}"
    identify: "{{ __lab_state_reserves }}"
  register: __lab_state_claim
  when: __lab_state_has_lock
