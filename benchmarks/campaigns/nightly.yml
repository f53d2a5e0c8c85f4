---
# What `vcpe nightly` runs. Copy it, and set gates that fit your lab.
name: nightly
profiles: [baseline, tuned]
control: true
topologies: [single, chain]
frames: [256, imix]
rate: 2000 pps
warmup: 1 s
duration: 4 s
repetitions: 10
max_repetitions: 18
sampling: 1 s
gates:
  - {metric: loss, max: 0.1 %}
  - {metric: latency_p99, profiles: tuned, max: 15 ms}  # a tenth of G.114's budget
  - {metric: latency_mean, max_ratio: 1}
  # One stall of the host moves a round's mean by a third, and its median not at all.
  - {metric: latency_p50, max_slowdown: 20 %}
