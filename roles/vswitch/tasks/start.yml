---
# No module manages a private Open vSwitch, hence the commands.
- name: Create the switch's database
  vcpe.lab.execute:
    argv: [ovsdb-tool, create, "{{ __vswitch_folder }}/conf.db", /usr/share/openvswitch/vswitch.ovsschema]
    purpose: create the switch's database

- name: Start the database server
  ansible.builtin.import_role:
    name: vcpe.lab.daemon
    rolespec_validate: false
  vars:
    daemon_part: switch
    daemon_list: ["{{ __vswitch_database }}"]

- name: Configure DPDK and its poller
  vcpe.lab.execute:
    argv: "{{ __vswitch_vsctl + ['--no-wait', 'set', 'Open_vSwitch', '.'] + __vswitch_settings }}"
    purpose: configure the switch
  when: vswitch_plan.other_config | length > 0

- name: Start the switch daemon
  ansible.builtin.import_role:
    name: vcpe.lab.daemon
    rolespec_validate: false
  vars:
    daemon_part: switch
    daemon_list: ["{{ __vswitch_daemon }}"]

- name: Note that the switch runs
  vcpe.lab.part:
    name: switch
    plan: "{{ vswitch_plan }}"
    built: true
