---
- name: Tune the host, unless this playbook just has
  ansible.builtin.include_tasks: tune.yml
  when: not server_profile.as_found and server_profile.knobs != __server_applied | default(none)
