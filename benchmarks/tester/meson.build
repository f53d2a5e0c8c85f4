project('vcpe-tester', 'c',
  license: 'GPL-3.0-or-later',
  default_options: ['c_std=gnu11', 'buildtype=release', 'b_lto=true', 'warning_level=2', 'werror=true'])

add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wformat=2', '-Wmissing-prototypes', language: 'c')

# The core knows no I/O back end, so the tests drive it alone.
core = files('arp.c', 'fragments.c', 'frame.c', 'histogram.c', 'meter.c', 'nd.c', 'outages.c', 'pacer.c',
  'schedule.c', 'sequence.c', 'tally.c')
loop = files('config.c', 'gateways.c', 'intervals.c', 'main.c', 'opening.c', 'receiver.c', 'result.c', 'sender.c',
  'trial.c', 'waiter.c', 'watch.c')
backends = files('card.c', 'port_af_packet.c', 'veth.c')
libraries = [dependency('threads'), meson.get_compiler('c').find_library('m')]

if get_option('dpdk')
  add_project_arguments('-DWITH_DPDK', language: 'c')
  backends += files('port_dpdk.c')
  libraries += dependency('libdpdk', include_type: 'system')
endif

executable('vcpe-tester', core + loop + backends, dependencies: libraries)
