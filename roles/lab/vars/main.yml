---
__lab_is_node: "{{ 'compute' in group_names }}"
__lab_is_tester: "{{ 'tester' in group_names }}"

lab_packages:
  any_host: [ethtool, gcc, iproute2, libc6-dev, meson]
  node:
    - libdpdk-dev  # it also brings the poll-mode drivers, which Open vSwitch only recommends
    - openvswitch-switch-dpdk
    - pkgconf
  server: [dmidecode, pciutils]  # for the audit's account of the platform
  guests: [busybox | busybox-static, cpio, genisoimage, kmod, mtools, qemu-system-x86, syslinux, xz-utils, zstd]

__lab_package_sets:
  any_host: true
  node: "{{ __lab_is_node }}"
  server: "{{ not lab_host.survey.declared.local }}"
  guests: "{{ __lab_is_node and lab_runtime == 'qemu' }}"
