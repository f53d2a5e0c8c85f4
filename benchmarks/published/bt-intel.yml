---
# Reference data: figures that others published. None was measured by vcpe.
source: Veitch, Long and Hutchison, “NFV Performance Optimization for vCPE” (BT and Intel, 2016)
note: >-
  Their two systems differed in hardware as well as in tuning (Sandy Bridge against Haswell), ran a Brocade router,
  and were measured for 5 minutes a test.
levels: {neighbour: none}
findings:
  - {title: Mean latency, topology: single, metric: latency_mean, published: 38–74 % lower}
  - {title: Mean latency, topology: chain, metric: latency_mean, published: 34–66 % lower}
  - {title: Maximum latency at 256 bytes, topology: single, frame: "256", metric: latency_max, published: 6× lower}
  - {title: Maximum latency at 256 bytes, topology: chain, frame: "256", metric: latency_max, published: 7.4× lower}
  - {title: Maximum jitter at 256 bytes, topology: single, frame: "256", metric: jitter_max, published: 24× lower}
  - {title: Maximum jitter at 256 bytes, topology: chain, frame: "256", metric: jitter_max, published: 8.5× lower}
  - {title: Loss, topology: single, metric: loss, published: none}
  - {title: Loss, topology: chain, metric: loss, published: none}
  - title: Maximum latency over 16 hours
    topology: single
    frame: "256"
    metric: latency_max
    duration_s: 57600
    published: 5× lower, from 9.95 ms to 2 ms
