---
- name: Find whether this run started the lab
  vcpe.lab.cloud_due:
    remove: "{{ __lab_state_remove | default('all') }}"
  register: __lab_state_cloud
  when: "'tester' in group_names"

- name: Share the host's variables
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: variables

- name: Remove the servers, networks, images, flavors and aggregates that carry the node's tag
  vcpe.lab.cloud_remove:
    variables: "{{ __lab_variables }}"
    what: all
  vars:
    __lab_state_tester: "{{ groups.tester | default([]) | map('extract', hostvars) | first | default({}) }}"
  when:
    - __lab_state_on_cloud
    - __lab_state_tester.__lab_state_claim.failure_kind | default('') != 'busy'
    # "vcpe down" goes on without a tester that cannot be reached.
    - __lab_state_tester.__lab_state_cloud.due | default(__lab_state_remove is undefined)
