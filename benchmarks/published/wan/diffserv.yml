---
# Reference data: figures that others published. None was measured by vcpe.
source: Willrich, Dias and others, project UCER (UFSC, 2003)
note: No figure or finding of this experiment survives in our copy. The findings here are what DiffServ should give.
findings:
  - title: EF loses nothing while the link is overloaded
    test: loss under 0.1 %
    claims:
      - {metric: loss_percent, of: {flow: probe, class: EF}, between: [0, 0.1]}
  - title: EF waits less than BE
    test: the probe's delay in EF ÷ in BE is under 0.5
    claims:
      - {metric: delay_ms, of: {flow: probe, class: EF}, against: {class: BE}, between: [0, 0.5]}
  - title: BE takes the overload
    test: the probe's loss in BE is over 5 %
    claims:
      - {metric: loss_percent, of: {flow: probe, class: BE}, between: [5, 100]}
  - title: Labels keep the classes apart as DSCP does
    test: the probe's throughput with MPLS ÷ with IP is within 10 % of 1
    claims:
      - {metric: throughput_mbps, of: {flow: probe, forwarding: MPLS}, against: {forwarding: IP}, between: [0.9, 1.1]}
