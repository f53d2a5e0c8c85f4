---
- name: Activate the profile and the chain
  ansible.builtin.include_tasks: activate.yml
  when: inventory_hostname in groups.compute

- name: Prove that frames pass both ways
  ansible.builtin.include_role:
    name: vcpe.lab.tester
  when: not ansible_check_mode
