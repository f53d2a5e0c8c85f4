---
- name: Try to become root
  vcpe.lab.preflight:
    any_distribution: true
  become: true
  register: __preflight_root
  ignore_errors: true

- name: Examine the host
  vcpe.lab.diagnose:
    refusal: "{{ __preflight_root.msg | default('') }}"
    sudo_asks: "{{ __preflight_sudo_asks | default(false) }}"
  register: __preflight_diagnosis

- name: Show the findings
  ansible.builtin.debug:
    var: __preflight_diagnosis.findings
