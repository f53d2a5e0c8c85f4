---
# Traffic trunks, after Bhaniramka, Sun and Jain, draft-bhani-mpls-te-anal-00 (1999).
name: traffic-trunks
study: traffic-trunks
assumptions:
  - The draft names the paths both ways round. The fast one is through R3 here, and the slow one through R4.
  - It gives no other rate, delay or queue. The outer links have 60 Mbit/s, and every queue holds 100 packets.
  - In cases 3 and 4 the trunks of UDP, TCP1 and TCP2 reserve 20, 25 and 15 Mbit/s, and do not borrow.
  - UDP's payload is 1,024 bytes. TCP is Linux's Reno, and its acknowledgements return by plain IP.
network:
  routers: [r1, r2, r3, r4, r5, r6]
  hosts: {udp_source: r1, tcp1_source: r1, tcp2_source: r1, udp_sink: r6, tcp1_sink: r6, tcp2_sink: r6}
  links:
    - {ends: [r1, r2], rate: 60 Mbps}
    - {ends: [r2, r3], rate: 45 Mbps}
    - {ends: [r3, r5], rate: 45 Mbps}
    - {ends: [r2, r4], rate: 15 Mbps}
    - {ends: [r4, r5], rate: 15 Mbps}
    - {ends: [r5, r6], rate: 60 Mbps}
paths:
  shared: {via: [r1, r2, r3, r5, r6]}
  slow: {via: [r1, r2, r4, r5, r6]}
  udp: {via: [r1, r2, r3, r5, r6], reserve: 20 Mbps}
  tcp1: {via: [r1, r2, r3, r5, r6], reserve: 25 Mbps}
  tcp2: {via: [r1, r2, r4, r5, r6], reserve: 15 Mbps}
flows:
  udp: {from: udp_source, to: udp_sink, payload: 1024}
  tcp1: {from: tcp1_source, to: tcp1_sink, protocol: tcp, mss: 512, congestion: reno}
  tcp2: {from: tcp2_source, to: tcp2_sink, protocol: tcp, mss: 1024, congestion: reno}
factors:
  case:
    - {name: 1}
    - {name: 2, flows: {udp: {path: shared}, tcp1: {path: shared}, tcp2: {path: slow}}}
    - {name: 3, flows: &trunks {udp: {path: udp}, tcp1: {path: tcp1}, tcp2: {path: tcp2}}}
    - name: 4
      flows: *trunks
      paths: {udp: {via: [r2, r3, r5, r6]}, tcp1: {via: [r2, r3, r5, r6]}, tcp2: {via: [r2, r4, r5, r6]}}
  udp:
    - {name: 16.8, flows: {udp: {rate: 16.8 Mbps}}}
    - {name: 18.7, flows: {udp: {rate: 18.7 Mbps}}}
    - {name: 21, flows: {udp: {rate: 21 Mbps}}}
    - {name: 24, flows: {udp: {rate: 24 Mbps}}}
    - {name: 28, flows: {udp: {rate: 28 Mbps}}}
warmup: 1 s
duration: 3 s
drain: 200 ms
repetitions: 3
