---
# MPLS multicast throughput, after Pointurier (2002).
name: mpls-multicast
study: mpls-multicast
assumptions:
  - Each host has an edge router of its own around the core router, on links of 100 Mbit/s.
  - >-
    Full speed is 100 Mbit/s of payload, which is more than a link carries. A queue that holds the excess stands for
    the sender's blocking socket, and throughput is taken from the times of arrival.
  - A run lasts 2 s, and not 100,000 datagrams.
  - The link probes are BFD, both ways on every link, with a queue of their own.
network:
  routers: [edge, core, east, south, west]
  hosts: {sender: edge, first: east, second: south, third: west}
  links:
    - {ends: [edge, core], rate: 100 Mbps, queue: 20000}
    - {ends: [core, east], rate: 100 Mbps, queue: 20000}
    - {ends: [core, south], rate: 100 Mbps, queue: 20000}
    - {ends: [core, west], rate: 100 Mbps, queue: 20000}
paths:
  two: {via: [edge, core, east]}
  three: {via: [[edge, core, east], [edge, core, south]]}
  four: {via: [[edge, core, east], [edge, core, south], [edge, core, west]]}
flows:
  data: {from: sender, to: first, rate: 100 Mbps}
factors:
  datagram:
    - {name: 8192, flows: {data: {payload: 8192}}}
    - {name: 1024, flows: {data: {payload: 1024}}}
  case:
    - {name: IP unicast}
    - {name: MPLS unicast, flows: {data: {path: two}}}
    - {name: group of 2, flows: &two {data: {path: two, multicast: true}}}
    - {name: group of 3, flows: &three {data: {path: three, to: [first, second]}}}
    - {name: group of 4, flows: &four {data: {path: four, to: [first, second, third]}}}
    - {name: group of 2 probing, flows: *two, probes: 10 ms}
    - {name: group of 3 probing, flows: *three, probes: 10 ms}
    - {name: group of 4 probing, flows: *four, probes: 10 ms}
warmup: 200 ms
duration: 2 s
drain: 3 s
repetitions: 5
