---
- name: Find the missing packages
  vcpe.lab.packages_state:
    names: "{{ packages_names }}"
  register: __packages_before
  tags: [packages]

- name: Install those that are missing
  ansible.builtin.include_tasks: install.yml
  when: __packages_before.missing | length > 0 and not ansible_check_mode
  tags: [packages]
