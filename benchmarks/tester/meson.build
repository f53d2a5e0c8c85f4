project('vcpe-tester', 'c',
  license: 'GPL-3.0-or-later',
  default_options: ['c_std=gnu11', 'buildtype=release', 'warning_level=2', 'werror=true'])

add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wformat=2', '-Wmissing-prototypes', language: 'c')

# The core knows no I/O back end, so the tests drive it alone.
core = files('arp.c', 'frame.c', 'histogram.c', 'meter.c', 'pacer.c', 'sequence.c')

executable('vcpe-tester',
  core + files('config.c', 'main.c', 'port_af_packet.c', 'result.c', 'trial.c', 'waiter.c'),
  dependencies: meson.get_compiler('c').find_library('m'))
