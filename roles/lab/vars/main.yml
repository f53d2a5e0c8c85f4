---
lab_packages:
  - ethtool
  - gcc
  - iproute2
  - libc6-dev
  - libdpdk-dev  # it also brings the poll-mode drivers, which Open vSwitch only recommends
  - meson
  - openvswitch-switch-dpdk
  - pkgconf
