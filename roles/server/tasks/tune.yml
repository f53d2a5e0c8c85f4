---
- name: Stop the routers and the switch, if they are in the way
  vcpe.lab.clear_for_tuning:
    machine: "{{ lab_host.machine }}"
    profile: "{{ server_profile }}"
  register: __server_cleared

- name: Tune the server
  ansible.builtin.include_role:
    name: vcpe.lab.tuning
  vars:
    tuning_profile: "{{ server_profile.knobs | combine({'base': 'baseline'}) }}"
    tuning_ports: "{{ lab_host.machine.ports | list }}"
    tuning_cpus: "{{ lab_host.machine.overrides }}"
    tuning_nic_node: "{{ lab_host.machine.plan.nic_node | default(none) }}"
    tuning_realtime_vcpus: "{{ lab_host.machine.vars.is_node and lab_host.machine.vars.runtime == 'openstack' }}"
    tuning_reboot_ok: "{{ lab_host.machine.vars.reboot_ok or ansible_check_mode }}"

- name: Take the lock again, which the reboot cleared
  ansible.builtin.include_role:
    name: vcpe.lab.lab_state
  when: __server_cleared.reboot | default(false)

- name: Read the host's facts again  # noqa: var-naming[no-role-prefix]
  vcpe.lab.machine:
    hosts: "{{ lab_host.hosts }}"
  register: lab_host

- name: Remember the knobs
  ansible.builtin.set_fact:
    __server_applied: "{{ server_profile.knobs }}"
