---
- name: Put tuned back as it was
  vcpe.lab.tuned:
    ours: false
  when: not tuned_profile_sections

- name: Write the profile's script
  vcpe.lab.text_file:
    path: "{{ __tuned_profile_folder }}/kernel-threads.sh"
    content: "{{ lookup('ansible.builtin.template', 'kernel-threads.sh.j2') if 'script' in tuned_profile_sections else '' }}"
    executable: true

- name: Write tuned's profile
  vcpe.lab.text_file:
    path: "{{ __tuned_profile_folder }}/tuned.conf"
    content: "{{ lookup('ansible.builtin.template', 'tuned.conf.j2') if tuned_profile_sections else '' }}"
  register: __tuned_profile_file

- name: Make tuned run the profile
  vcpe.lab.tuned:
    ours: true
    reload: "{{ tuned_profile_reload or __tuned_profile_file is changed }}"
  when: tuned_profile_sections | length > 0
