---
__lab_is_node: "{{ 'compute' in group_names }}"
__lab_is_tester: "{{ 'tester' in group_names }}"
__lab_in_container: "{{ 'containers' in group_names }}"
__lab_on_cloud: "{{ __lab_is_node and lab_runtime == 'openstack' }}"
__lab_is_foreign: "{{ __lab_on_cloud and lab_cloud is truthy }}"
__lab_cloud_nodes: "{{ lab_host.hosts | selectattr('is_node') | selectattr('runtime', '==', 'openstack') }}"

__lab_controller_host: "{{ hostvars[groups.controller[0]] }}"
__lab_controller_address: >-
  {{ __lab_controller_host.lab_address | default(__lab_controller_host.ansible_host) | default(groups.controller[0]) }}
__lab_controller:
  name: "{{ groups.controller[0] }}"
  address: "{{ __lab_controller_address }}"
  public_address: "{{ __lab_controller_host.lab_public_address | default(__lab_controller_address) }}"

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
  {{ (__lab_is_node and lab_runtime == 'qemu')
     or (__lab_is_tester and __lab_cloud_nodes | rejectattr('router.image') | length > 0) }}
__lab_builds_router: "{{ (__lab_is_node and not __lab_on_cloud) or __lab_builds_images }}"
__lab_tester_uses_dpdk: "{{ __lab_is_tester and lab_tester_backend == 'dpdk' }}"
__lab_package_sets:
  any_host: true
  compiler: "{{ not __lab_on_cloud }}"
  dpdk: "{{ __lab_builds_router or __lab_tester_uses_dpdk }}"
  switch: "{{ __lab_is_node and not __lab_on_cloud }}"
  server: "{{ not lab_host.survey.declared.local }}"
  images: "{{ __lab_builds_images }}"
  guests: "{{ __lab_is_node and lab_runtime == 'qemu' }}"
