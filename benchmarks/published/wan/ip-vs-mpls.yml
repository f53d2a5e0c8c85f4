---
# Reference data: figures that others published. None was measured by vcpe.
source: Willrich, Dias and others, project UCER (UFSC, 2003)
note: They measured Linux routers, and simulated in ns-2.
findings:
  - title: No loss at 3 Mbit/s
    test: loss under 0.01 %
    claims:
      - {metric: loss_percent, of: {flow: probe, load: 3 Mbit/s}, between: [0, 0.01]}
  - title: Delay grows with packet size
    test: delay at 1024 bytes ÷ at 256 is above 1, at both loads
    claims:
      - {metric: delay_ms, of: {flow: probe, packet: 1024}, against: {packet: 256}, between: [1, .inf]}
  - title: MPLS is no faster than IP
    test: its delay ÷ IP's is 0.9 or more
    claims:
      - {metric: delay_ms, of: {flow: probe, forwarding: MPLS}, against: {forwarding: IP}, between: [0.9, .inf]}
  - title: Under congestion small packets lose more
    test: loss at 256 bytes ÷ at 1024 is above 1
    claims:
      - {metric: loss_percent, of: {flow: probe, load: 6 Mbit/s, packet: 256}, against: {packet: 1024}, between: [1, .inf]}
  - title: The simulator cannot tell MPLS from IP
    test: simulated delays within 0.1 % of each other
    claims:
      - metric: delay_ms
        of: {flow: probe, forwarding: MPLS, simulated: true}
        against: {forwarding: IP}
        between: [0.999, 1.001]
rows:
  - of: {flow: probe, load: 3 Mbit/s, packet: 256, forwarding: MPLS}
    figures: {delay_ms: 1.447, jitter_ms: 0.004}
  - of: {flow: probe, load: 3 Mbit/s, packet: 256, forwarding: IP}
    figures: {delay_ms: 1.228, jitter_ms: 0.004}
  - of: {flow: probe, load: 3 Mbit/s, packet: 256, simulated: true}
    figures: {delay_ms: 0.8565, jitter_ms: 0.050}
  - of: {flow: probe, load: 3 Mbit/s, packet: 512, forwarding: MPLS}
    figures: {delay_ms: 2.057, jitter_ms: 0.006}
  - of: {flow: probe, load: 3 Mbit/s, packet: 512, forwarding: IP}
    figures: {delay_ms: 2.047, jitter_ms: 0.006}
  - of: {flow: probe, load: 3 Mbit/s, packet: 512, simulated: true}
    figures: {delay_ms: 1.708, jitter_ms: 0.102}
  - of: {flow: probe, load: 3 Mbit/s, packet: 1024, forwarding: MPLS}
    figures: {delay_ms: 3.719, jitter_ms: 0.007}
  - of: {flow: probe, load: 3 Mbit/s, packet: 1024, forwarding: IP}
    figures: {delay_ms: 3.719, jitter_ms: 0.008}
  - of: {flow: probe, load: 3 Mbit/s, packet: 1024, simulated: true}
    figures: {delay_ms: 3.410, jitter_ms: 0.204}
  - of: {flow: probe, load: 6 Mbit/s, packet: 256, forwarding: MPLS}
    figures: {delay_ms: 41.882, jitter_ms: 0.318, loss_percent: 34.54, throughput_mbps: 3.920}
  - of: {flow: probe, load: 6 Mbit/s, packet: 256, forwarding: IP}
    figures: {delay_ms: 41.728, jitter_ms: 0.307, loss_percent: 33.78, throughput_mbps: 3.970}
  - of: {flow: probe, load: 6 Mbit/s, packet: 256, simulated: true}
    figures: {delay_ms: 20.918, jitter_ms: 0.086, loss_percent: 16.71, throughput_mbps: 4.993}
  - of: {flow: probe, load: 6 Mbit/s, packet: 512, forwarding: MPLS}
    figures: {delay_ms: 72.673, jitter_ms: 0.444, loss_percent: 26.55, throughput_mbps: 4.397}
  - of: {flow: probe, load: 6 Mbit/s, packet: 512, forwarding: IP}
    figures: {delay_ms: 72.036, jitter_ms: 0.426, loss_percent: 26.05, throughput_mbps: 4.425}
  - of: {flow: probe, load: 6 Mbit/s, packet: 512, simulated: true}
    figures: {delay_ms: 41.752, jitter_ms: 0.173, loss_percent: 16.59, throughput_mbps: 4.994}
  - of: {flow: probe, load: 6 Mbit/s, packet: 1024, forwarding: MPLS}
    figures: {delay_ms: 132.390, jitter_ms: 0.678, loss_percent: 21.69, throughput_mbps: 4.678}
  - of: {flow: probe, load: 6 Mbit/s, packet: 1024, forwarding: IP}
    figures: {delay_ms: 131.298, jitter_ms: 0.661, loss_percent: 21.34, throughput_mbps: 4.695}
  - of: {flow: probe, load: 6 Mbit/s, packet: 1024, simulated: true}
    figures: {delay_ms: 83.178, jitter_ms: 0.347, loss_percent: 16.43, throughput_mbps: 5.003}
