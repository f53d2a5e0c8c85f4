---
- name: Read the inventory
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: variables
  vars:
    lab_checks_rack: true

- name: Examine the host, unless it is a container that a run would boot
  when: not __lab_vars.is_container
  block:
    - name: Try to become root
      vcpe.lab.preflight:
      become: true
      register: __doctor_root
      ignore_errors: true
      when: not __lab_vars.is_foreign

    - name: Read the host's facts  # noqa: var-naming[no-role-prefix]
      vcpe.lab.machine:
        hosts: "{{ __lab_hosts }}"
      register: lab_host

    - name: Examine the host
      vcpe.lab.diagnose:
        machine: "{{ lab_host.machine }}"
        hosts: "{{ lab_host.hosts }}"
        refusal: "{{ __doctor_root.msg | default('') }}"
        sudo_asks: "{{ __doctor_sudo_asks | default(false) }}"
      register: __doctor_diagnosis

    - name: Show the findings
      ansible.builtin.debug:
        var: __doctor_diagnosis.findings
