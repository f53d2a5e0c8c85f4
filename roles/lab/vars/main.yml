---
__lab_is_node: "{{ 'compute' in group_names }}"
__lab_is_tester: "{{ 'tester' in group_names }}"
__lab_in_container: "{{ 'containers' in group_names }}"
__lab_variables: "{{ __lab_inventory.inventory.hosts[inventory_hostname] }}"
__lab_hosts: "{{ ansible_play_hosts | map('extract', __lab_inventory.inventory.hosts) }}"
__lab_on_cloud: "{{ __lab_is_node and __lab_variables.runtime == 'openstack' }}"
__lab_is_foreign: "{{ __lab_on_cloud and __lab_variables.cloud is truthy }}"
__lab_cloud_nodes: "{{ lab_host.hosts | selectattr('is_node') | selectattr('runtime', '==', 'openstack') }}"

lab_packages:
  any_host: [ethtool, iproute2]
  compiler: [gcc, libc6-dev, meson]
  dpdk:
    - libdpdk-dev  # it also brings the poll-mode drivers, which Open vSwitch only recommends
    - pkgconf
  switch: [openvswitch-switch-dpdk]
  server: [dmidecode, pciutils]  # for the audit's account of the platform
  images: [busybox | busybox-static, cpio, kmod, mtools, syslinux, xz-utils, zstd]
  guests: [genisoimage, qemu-system-x86]
  neighbours: [stress-ng]
  tcp: [iperf3]
  simulator: [ns2]

# A cloud's images are built on the tester's host, the one that is always ours.
__lab_builds_images: >-
  {{ (__lab_is_node and __lab_variables.runtime == 'qemu')
     or (__lab_is_tester and __lab_cloud_nodes | rejectattr('router.image') | length > 0) }}
__lab_builds_router: "{{ (__lab_is_node and not __lab_on_cloud) or __lab_builds_images }}"
__lab_tester_uses_dpdk: "{{ __lab_is_tester and __lab_variables.tester_backend == 'dpdk' }}"
__lab_package_sets:
  any_host: true
  compiler: "{{ not __lab_on_cloud }}"
  dpdk: "{{ __lab_builds_router or __lab_tester_uses_dpdk }}"
  switch: "{{ __lab_is_node and not __lab_on_cloud }}"
  server: "{{ not lab_host.machine.vars.local }}"
  images: "{{ __lab_builds_images }}"
  guests: "{{ __lab_is_node and __lab_variables.runtime == 'qemu' }}"
