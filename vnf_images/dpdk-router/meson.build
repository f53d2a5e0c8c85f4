project('vcpe-router', 'c',
  license: 'GPL-3.0-or-later',
  default_options: ['c_std=gnu11', 'buildtype=release', 'b_lto=true', 'warning_level=2', 'werror=true'])

add_project_arguments('-D_GNU_SOURCE', '-Wshadow', '-Wformat=2', '-Wmissing-prototypes', language: 'c')

executable('vcpe-router',
  files('arp.c', 'clock.c', 'config.c', 'counters.c', 'ethernet.c', 'filter.c', 'flows.c', 'icmp.c', 'icmp6.c',
    'idle.c', 'ipv4.c', 'ipv6.c', 'main.c', 'nat.c', 'ndp.c', 'neighbours.c', 'packet.c', 'ports.c', 'routes.c',
    'routes6.c', 'rules.c', 'shaper.c'),
  dependencies: dependency('libdpdk', include_type: 'system'))
