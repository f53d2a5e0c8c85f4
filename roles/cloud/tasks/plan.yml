---
- name: Plan the servers, and remove what the plan has no use for
  vcpe.lab.cloud_plan:
    machine: "{{ lab_host.machine }}"
    profile: "{{ cloud_profile }}"
    topology: "{{ cloud_topology }}"
    images: "{{ hostvars[__cloud_tester].lab_programs.images }}"
  register: __cloud
