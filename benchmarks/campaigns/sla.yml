---
# An SLA as an operator writes it. Copy it, and set the search's max to your line's rate.
name: sla
profiles: [baseline, tuned]
topologies: single
frames: imix
search:
  max: 20 Mbps
  duration: 2 s
  width: 5 %
  trials: 1
  loads: [50 %, 90 %]
duration: 10 s
repetitions: 3
max_repetitions: 6
gates:
  - {metric: latency_p99_9, direction: upstream, loads: 50 %, max: 2 ms}
  - {metric: pdv, max: 1 ms}
  - {metric: loss, max: 0.01 %}
  - {metric: mos, min: 4.2}
  - {metric: availability, min: 99.99 %}
