---
# Short and slow enough for emulated guests. It proves that they work; with KVM, run quick.
name: emulated
profiles: [baseline, tuned]
topologies: [single, chain]
frames: [256, imix]
rate: 50 pps
warmup: 1 s
duration: 4 s
repetitions: 1
