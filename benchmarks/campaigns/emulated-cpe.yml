---
# business-cpe, short and slow enough for emulated guests. It proves that they work, and sets no limit on latency.
name: emulated-cpe
profiles: [baseline, tuned]
topologies:
  - {name: branch, functions: [{firewall: {rules: 1000}}, nat, {shaper: {rate: 1 Mbps, queue: 32}}], tenants: 2}
streams:
  voice: {frame: g711, rate: 1 call, dscp: EF}
  backup: {frame: 1518, rate: 2 Mbps, direction: upstream, flows: 10}
warmup: 1 s
duration: 6 s
repetitions: 1
gates:
  - {metric: loss, streams: voice, max: 1 %}
