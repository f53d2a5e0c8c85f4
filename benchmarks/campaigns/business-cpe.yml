---
# Two offices' lines: ten calls on each, beside a backup that first leaves room and then sends twice what the line holds.
name: business-cpe
profiles: [baseline, tuned]
topologies:
  - {name: branch, functions: [{firewall: {rules: 1000}}, nat, {shaper: {rate: 5 Mbps}}], tenants: 2}
streams:
  voice: {frame: g711, rate: 10 calls, dscp: EF}
  backup: {frame: imix, rate: [2 Mbps, 10 Mbps], flows: 1000, spacing: poisson}
duration: 10 s
repetitions: 5
gates:
  - {metric: loss, streams: voice, max: 0.1 %}
  - {metric: latency_p99, streams: voice, max: 5 ms}
  - {metric: mos, streams: voice, min: 4.2}
  - {metric: availability, min: 99.9 %}
