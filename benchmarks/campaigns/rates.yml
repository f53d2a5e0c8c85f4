---
# Latency against the load, to where the baseline gives way. On a server, raise the rates.
name: rates
profiles: [baseline, tuned]
topologies: chain
frames: 64
rate: [2 kpps, 5 kpps, 10 kpps, 20 kpps, 30 kpps, 40 kpps]
duration: 2 s
drain: 0.5 s
repetitions: 4
