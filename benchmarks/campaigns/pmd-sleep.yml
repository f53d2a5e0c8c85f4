---
# What letting the switch's poller sleep saves, and what that costs in latency.
name: pmd-sleep
profiles:
  - {name: dozing, base: tuned, pmd_sleep: [0 us, 20 us, 100 us, 500 us]}
topologies: single
frames: 256
rate: 2000 pps
spacing: poisson
duration: 3 s
repetitions: 5
