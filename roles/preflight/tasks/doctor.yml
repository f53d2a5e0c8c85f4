---
- name: Read the inventory
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: variables

- name: Check the rack
  ansible.builtin.import_role:
    name: vcpe.lab.lab
    tasks_from: rack

- name: Examine the host, unless it is a container that a run would boot
  when: not __lab_in_container
  block:
    - name: Try to become root
      vcpe.lab.preflight:
      become: true
      register: __preflight_root
      ignore_errors: true
      when: not __lab_is_foreign

    - name: Read the host's facts
      ansible.builtin.import_role:
        name: vcpe.lab.lab
        tasks_from: facts

    - name: Check the existing cloud
      ansible.builtin.include_role:
        name: vcpe.lab.lab
        tasks_from: cloud
      when: __lab_is_foreign

    - name: Examine the host
      vcpe.lab.diagnose:
        machine: "{{ lab_host.machine }}"
        hosts: "{{ lab_host.hosts }}"
        refusal: "{{ __preflight_root.msg | default('') }}"
        sudo_asks: "{{ __preflight_sudo_asks | default(false) }}"
      register: __preflight_diagnosis

    - name: Show the findings
      ansible.builtin.debug:
        var: __preflight_diagnosis.findings
