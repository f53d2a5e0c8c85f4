---
__lab_vars: "{{ __lab_inventory.inventory.hosts[inventory_hostname] }}"
__lab_hosts: "{{ ansible_play_hosts | map('extract', __lab_inventory.inventory.hosts) }}"

# The library says which of these sets a host needs.
lab_packages:
  any_host: [ethtool, iproute2, mount]
  compiler: [gcc, libc6-dev, meson]
  dpdk:
    - libdpdk-dev  # it also brings the poll-mode drivers, which Open vSwitch only recommends
    - pkgconf
  switch: [openvswitch-switch-dpdk]
  server: [dmidecode, pciutils]  # for the audit's account of the platform
  images: [busybox | busybox-static, cpio, kmod, mtools, syslinux, xz-utils, zstd]
  guests: [genisoimage, qemu-system-x86]
  netfilter: [nftables]
  neighbours: [stress-ng]
  tcp: [iperf3]
  simulator: [ns2]
