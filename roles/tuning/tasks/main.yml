---
- name: Tune the host, unless this playbook just has
  ansible.builtin.include_tasks: apply.yml
  when: not tuning_profile.as_found and tuning_profile.knobs != __tuning_applied | default(none)
