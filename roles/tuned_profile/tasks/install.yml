---
- name: Install tuned
  ansible.builtin.import_role:
    name: vcpe.lab.packages
  vars:
    packages_names: "{{ __tuned_profile_packages }}"

- name: Make the profile's folder
  ansible.builtin.file:
    path: "{{ __tuned_profile.folder }}"
    state: directory
    mode: "0755"
  when: not __tuned_profile.conf

- name: Write the profile's script
  ansible.builtin.template:
    src: script.sh.j2
    dest: "{{ __tuned_profile.folder }}/script.sh"
    mode: "0755"
  when: tuned_profile_script is truthy and __tuned_profile.script != lookup('ansible.builtin.template', 'script.sh.j2') | trim
  notify: Switch tuned's profile

- name: Write the profile
  ansible.builtin.template:
    src: tuned.conf.j2
    dest: "{{ __tuned_profile.folder }}/tuned.conf"
    mode: "0644"
  when: __tuned_profile.conf != lookup('ansible.builtin.template', 'tuned.conf.j2') | trim
  notify: Switch tuned's profile
