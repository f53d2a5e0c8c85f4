---
# A first comparison in about five minutes.
name: quick
profiles: [baseline, tuned]
topologies: [single, chain]
frames: [64, 256, imix, 1500]
# Low enough that a userspace switch loses nothing when the machine stalls it briefly.
rate: 2000 pps
warmup: 500 ms
duration: 1.5 s
repetitions: 4
