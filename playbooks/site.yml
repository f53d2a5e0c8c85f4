---
- name: Prepare the hosts
  ansible.builtin.import_playbook: compute.yml

- name: Deploy the routers
  ansible.builtin.import_playbook: vnfs.yml
  tags: [vnfs]
