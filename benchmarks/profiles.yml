---
# The two systems of Veitch, Long and Hutchison, "NFV Performance Optimization for vCPE" (2016).
# docs/campaigns.md explains each knob. One that is not named here is off.
baseline:
  datapath: kernel
  router: linux

tuned:
  datapath: dpdk
  router: dpdk
  pinning: true
  hugepages: true
  realtime_kernel: true
  isolation: true
  irq_affinity: true
  iommu: true
  polling_idle: true
  fixed_frequency: true
  tsc_clock: true

# The host is left as it is, and the audit records without judging.
as-found:
  as_found: true
