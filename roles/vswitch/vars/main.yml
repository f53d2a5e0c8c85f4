---
__vswitch_folder: /run/vcpe/switch
__vswitch_socket: "{{ __vswitch_folder }}/db.sock"
__vswitch_vsctl: [ovs-vsctl, --timeout=20, "--db=unix:{{ __vswitch_socket }}"]
__vswitch_settings: "{{ 'other_config' | vcpe.lab.ovs_settings(vswitch_plan.other_config) }}"
__vswitch_programs:
  kernel: /usr/lib/openvswitch-switch/ovs-vswitchd
  userspace: /usr/lib/openvswitch-switch/ovs-vswitchd
  dpdk: /usr/lib/openvswitch-switch-dpdk/ovs-vswitchd-dpdk

# A private switch, which leaves the machine's own Open vSwitch and DPDK folders alone.
__vswitch_environment:
  OVS_RUNDIR: "{{ __vswitch_folder }}"
  OVS_DBDIR: "{{ __vswitch_folder }}"
  OVS_LOGDIR: "{{ __vswitch_folder }}"
  OVS_SYSCONFDIR: "{{ __vswitch_folder }}"
  RUNTIME_DIRECTORY: "{{ __vswitch_folder }}"

__vswitch_database:
  name: ovsdb-server
  argv:
    - ovsdb-server
    - "{{ __vswitch_folder }}/conf.db"
    - --remote=punix:{{ __vswitch_socket }}
    - --verbose=syslog:off
  namespace: "{{ vswitch_plan.namespace }}"
  service: "{{ vswitch_plan.service }}"
  environment: "{{ __vswitch_environment }}"
  ready: "{{ __vswitch_vsctl + ['--no-wait', 'init'] }}"

__vswitch_daemon:
  name: ovs-vswitchd
  argv:
    # The priority that Debian's own service gives it.
    - nice
    - --adjustment=-10
    - "{{ __vswitch_programs[vswitch_plan.datapath] }}"
    - unix:{{ __vswitch_socket }}
    - --unixctl={{ __vswitch_folder }}/vswitchd.ctl
    - --verbose=syslog:off
  namespace: "{{ vswitch_plan.namespace }}"
  service: "{{ vswitch_plan.service }}"
  cpus: "{{ vswitch_plan.cpus }}"
  environment: "{{ __vswitch_environment }}"
  # It fills this column once it has read its configuration, DPDK's start included.
  ready: [ovs-vsctl, --timeout=1, "--db=unix:{{ __vswitch_socket }}", wait-until, Open_vSwitch, ., "datapath_types!=[]"]
