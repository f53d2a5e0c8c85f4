---
# The 16-hour test of Veitch, Long and Hutchison, "NFV Performance Optimization for vCPE" (2016).
name: bt-intel-soak
profiles: [baseline, tuned]
topologies: single
frames: 256
# The article says 100 Mbit/s or less. The exact rate is our choice.
rate: 10 Mbps
warmup: 20 s
duration: 16 h
interval: 1 min
repetitions: 1
