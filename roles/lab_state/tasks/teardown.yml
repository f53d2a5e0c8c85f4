---
- name: Read the inventory
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: variables

- name: Check the privileges
  vcpe.lab.preflight:
  when: __lab_state_has_lock

- name: Lock the lab
  vcpe.lab.claim:
    pid: "{{ __lab_state_pid | default(none) }}"
    identify: "{{ __lab_state_reserves }}"
  register: __lab_state_claim
  when: __lab_state_has_lock

# A cloud in containers ends with them.
- name: Remove the lab's things from the cloud
  ansible.builtin.include_tasks: cloud.yml
  when: __lab_inventory.inventory.hosts.values() | selectattr('on_cloud') | rejectattr('is_container') | length > 0

- name: Remove the lab's processes, namespaces and hugepages
  vcpe.lab.release:
    remove: "{{ __lab_state_remove | default('all') }}"
  when: __lab_state_has_lock
