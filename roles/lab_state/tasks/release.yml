---
- name: Unlock the lab
  vcpe.lab.release:
    remove: nothing
  when: __lab_state_pid is undefined and __lab_state_has_lock
