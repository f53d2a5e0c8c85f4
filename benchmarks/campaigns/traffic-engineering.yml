---
# Paths that are placed by priority within the links' rates and each flow's delay limit, and then measured.
name: traffic-engineering
network:
  routers: [west, north, south, east]
  hosts: {branch: west, office: east}
  links:
    - {ends: [west, east], rate: 10 Mbps, delay: 5 ms}
    - {ends: [west, north], rate: 6.5 Mbps, delay: 5 ms}
    - {ends: [north, east], rate: 6.5 Mbps, delay: 5 ms}
    - {ends: [west, south], rate: 4 Mbps, delay: 20 ms}
    - {ends: [south, east], rate: 4 Mbps, delay: 20 ms}
flows:
  voice: {from: branch, to: office, rate: 2 Mbps, payload: 172, path: auto, priority: 0, max_delay: 10 ms}
  video: {from: branch, to: office, rate: 6 Mbps, payload: 1200, path: auto, priority: 1, max_delay: 10 ms}
  backup: {from: branch, to: office, rate: 6.6 Mbps, payload: 1400, path: auto, priority: 2}
  mail: {from: branch, to: office, rate: 3 Mbps, payload: 1400, path: auto, priority: 2}
factors:
  placement:
    - {name: optimal, placement: optimal}
    - {name: greedy, placement: greedy}
duration: 3 s
drain: 300 ms
