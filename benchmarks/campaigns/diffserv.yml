---
# DiffServ with and without MPLS, after Willrich, Dias and others (UFSC, 2003).
name: diffserv
study: diffserv
assumptions:
  - No figure, link rate or share survives. The bottleneck is 10 Mbit/s, which the 10.4 Mbit/s of payload overload.
  - EF is assured 25 % and comes first; AF1, AF2 and AF3 have 25, 20 and 15 %, and BE 15 %. Each may borrow.
  - Each queue holds 50 packets, and the other flows' payload is 1,024 bytes.
network:
  routers: [ingress, core, egress]
  hosts: {sender: ingress, others: ingress, receiver: egress}
  links:
    - {ends: [ingress, core], rate: 100 Mbps}
    - {ends: [core, egress], rate: 10 Mbps, queue: 50}
classes:
  ef: {dscp: 46, traffic_class: 5, share: 25 %, priority: 0}
  af1: {dscp: 10, traffic_class: 1, share: 25 %, priority: 1}
  af2: {dscp: 18, traffic_class: 2, share: 20 %, priority: 2}
  af3: {dscp: 26, traffic_class: 3, share: 15 %, priority: 3}
  be: {dscp: 0, traffic_class: 0, share: 15 %}
paths:
  lsp: {via: [ingress, core, egress]}
flows:
  probe: {from: sender, to: receiver, rate: 1.6 Mbps, payload: 200}
  ef: {from: others, to: receiver, rate: 2.1 Mbps, payload: 1024, class: ef}
  af1: {from: others, to: receiver, rate: 2.1 Mbps, payload: 1024, class: af1}
  af2: {from: others, to: receiver, rate: 2.1 Mbps, payload: 1024, class: af2}
  af3: {from: others, to: receiver, rate: 2.1 Mbps, payload: 1024, class: af3}
  be: {from: others, to: receiver, rate: 2.1 Mbps, payload: 1024, class: be}
  rest: {from: others, to: receiver, rate: 400 kbps, payload: 1024, class: be}
factors:
  forwarding:
    - {name: IP}
    - name: MPLS
      flows: {probe: &lsp {path: lsp}, ef: *lsp, af1: *lsp, af2: *lsp, af3: *lsp, be: *lsp, rest: *lsp}
  class:
    - {name: BE, flows: {probe: {class: be}, be: false}}
    - {name: EF, flows: {probe: {class: ef}, ef: false}}
    - {name: AF1, flows: {probe: {class: af1}, af1: false}}
    - {name: AF2, flows: {probe: {class: af2}, af2: false}}
    - {name: AF3, flows: {probe: {class: af3}, af3: false}}
warmup: 1 s
duration: 3 s
drain: 500 ms
repetitions: 4
