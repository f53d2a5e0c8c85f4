---
# IP against MPLS, after Willrich, Dias and others (UFSC, 2003). docs/wan.md explains each key.
name: ip-vs-mpls
study: ip-vs-mpls
assumptions:
  - Our copy lacks the topology. We use three routers in a row, and the 5 Mbit/s bottleneck that its figures imply.
  - The bottleneck's queue holds 80 packets, which the published delays imply. The simulation has the same.
  - A packet's size is its UDP payload, and so is the load.
  - The background traffic is not described. Ours is 1 Mbit/s the other way, through the same routers.
  - The 8,835 routes are our own. The flow cache is off, so every packet is looked up among them.
  - As in the study, ns-2 counts no header.
network:
  routers: [ingress, core, egress]
  hosts: {sender: ingress, receiver: egress}
  links:
    - {ends: [ingress, core], rate: 100 Mbps, queue: 80}
    - {ends: [core, egress], rate: 5 Mbps, queue: 80}
  routes: 8835
  flow_cache: false
paths:
  lsp: {via: [ingress, core, egress]}
flows:
  probe: {from: sender, to: receiver}
  background: {from: receiver, to: sender, rate: 1 Mbps, payload: 1024}
factors:
  load:
    - {name: 3 Mbit/s, flows: {probe: {rate: 3 Mbps}}}
    - {name: 6 Mbit/s, flows: {probe: {rate: 6 Mbps}}}
  packet:
    - {name: 256, flows: {probe: {payload: 256}}}
    - {name: 512, flows: {probe: {payload: 512}}}
    - {name: 1024, flows: {probe: {payload: 1024}}}
  forwarding:
    - {name: IP}
    - {name: MPLS, flows: {probe: {path: lsp}}}
simulate: true
warmup: 1 s
duration: 3 s
drain: 300 ms
repetitions: 4
