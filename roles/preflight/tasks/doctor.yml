---
- name: Try to become root
  vcpe.lab.preflight:
    any_distribution: true
  become: true
  register: __preflight_root
  ignore_errors: true

- name: Survey the host
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: survey

- name: Examine the host
  vcpe.lab.diagnose:
    survey: "{{ lab_host.survey }}"
    hosts: "{{ lab_host.hosts }}"
    refusal: "{{ __preflight_root.msg | default('') }}"
    sudo_asks: "{{ __preflight_sudo_asks | default(false) }}"
  register: __preflight_diagnosis

- name: Show the findings
  ansible.builtin.debug:
    var: __preflight_diagnosis.findings
