---
- name: Set tuned's profile
  tags: [tuned_profile]
  block:
    - name: Check the host, and compare tuned's state
      vcpe.lab.tuned_state:
        sections: "{{ tuned_profile_sections }}"
        script: "{{ tuned_profile_script }}"
        reload: "{{ tuned_profile_reload }}"
        folders: "{{ __tuned_profile_folders }}"
      register: __tuned_profile
      notify: Switch tuned's profile

    - name: Install the profile
      ansible.builtin.include_tasks: install.yml
      when: __tuned_profile.ours

    - name: Run the handlers
      ansible.builtin.meta: flush_handlers

    - name: Remove the profile, and the note of tuned's earlier state
      ansible.builtin.file:
        path: "{{ __tuned_profile_path }}"
        state: absent
      loop: ["{{ __tuned_profile.folder }}", "{{ __tuned_profile.record }}"]
      loop_control: {loop_var: __tuned_profile_path}
      when: __tuned_profile.earlier is truthy and not __tuned_profile.ours
