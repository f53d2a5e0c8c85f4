---
# The two systems of Veitch, Long and Hutchison, "NFV Performance Optimization for vCPE" (2016).
# docs/campaigns.md explains each knob.
baseline:
  datapath: kernel
  router: linux
  pinning: false
  hugepages: false
  realtime_kernel: false
  isolation: false

tuned:
  datapath: dpdk
  router: dpdk
  pinning: true
  hugepages: true
  realtime_kernel: true
  isolation: true
