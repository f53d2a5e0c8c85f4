---
# Which knob bought what. A local lab can take four away.
name: ablation
profiles: tuned
ablation: all
control: true
topologies: single
frames: 256
rate: 2000 pps
warmup: 1 s
duration: 5 s
repetitions: 8
