---
# For vcpe tune: how many offices the baseline holds, each with calls and data through a firewall and a NAT.
name: capacity
profiles: baseline
topologies:
  - {name: branch, functions: [firewall, nat]}
streams:
  voice: {frame: g711, rate: 10 calls, dscp: EF}
  data: {frame: imix, rate: 5 Mbps, flows: 100, spacing: poisson}
duration: 3 s
drain: 0.5 s
max_repetitions: 6
gates:
  - {metric: latency_p90, streams: voice, max: 2 ms}
  - {metric: loss, streams: voice, max: 0.5 %}
tune: {raise: tenants}
