---
# tuned rolls a profile's settings back as it leaves it, but only while it runs.
- name: Start tuned
  ansible.builtin.systemd_service:
    name: "{{ __tuned_profile_service }}"
    state: started
    enabled: "{{ __tuned_profile.wanted.enabled }}"
  when: not (__tuned_profile.now.active or ansible_check_mode)
  listen: Switch tuned's profile

- name: Switch tuned's profile
  ansible.builtin.command:
    argv: "{{ ['tuned-adm'] + (['profile'] + __tuned_profile.wanted.profile.split() if __tuned_profile.wanted.profile else ['off']) }}"
  changed_when: true

- name: Leave tuned's service as it is to be
  ansible.builtin.systemd_service:
    name: "{{ __tuned_profile_service }}"
    state: "{{ 'started' if __tuned_profile.wanted.active else 'stopped' }}"
    enabled: "{{ __tuned_profile.wanted.enabled }}"
  when:
    - not ansible_check_mode
    - not __tuned_profile.wanted.active or (__tuned_profile.now.active and __tuned_profile.now.enabled != __tuned_profile.wanted.enabled)
  listen: Switch tuned's profile
