---
# The timings of Veitch, Long and Hutchison, "NFV Performance Optimization for vCPE" (2016).
name: bt-intel
profiles: [baseline, tuned]
topologies: [single, chain]
# The article names 256 bytes. The other three profiles are our choice.
frames: [64, 256, imix, 1500]
# The article says 100 Mbit/s or less. The exact rate and the repetitions are our choice.
rate: 10 Mbps
warmup: 20 s
duration: 5 min
repetitions: 5
