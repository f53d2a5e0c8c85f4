---
- name: Prepare the hosts
  ansible.builtin.import_playbook: compute.yml

- name: Build the cloud's controller
  ansible.builtin.import_playbook: controller.yml

- name: Deploy the routers
  ansible.builtin.import_playbook: vnfs.yml
  tags: [vnfs]
