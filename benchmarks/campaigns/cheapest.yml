---
# For vcpe tune: the least CPU time with which three routers in a row carry 40 calls within the SLA.
name: cheapest
profiles: tuned
topologies: chain-3
frames: g711
rate: 40 calls
duration: 2 s
warmup: 0.5 s
max_repetitions: 12
gates:
  - {metric: latency_p50, max: 200 us}
  - {metric: loss, max: 0.1 %}
tune:
  datapath: [userspace, dpdk]
  router: [linux, dpdk]
  pmd_sleep: [0 us, 20 us, 500 us]
