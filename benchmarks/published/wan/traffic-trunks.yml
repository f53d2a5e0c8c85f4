---
# Reference data: figures that others published. None was measured by vcpe.
source: Bhaniramka, Sun and Jain, draft-bhani-mpls-te-anal-00 (1999)
note: Their figures are simulated, in ns-2. Ours are measured.
findings:
  - title: TCP gives way to UDP in a shared queue
    test: in cases 1 and 2, TCP1 at the highest UDP rate ÷ at the lowest is under 0.85
    claims:
      - {metric: throughput_mbps, of: {flow: tcp1, case: 1, udp: 28}, against: {udp: 16.8}, between: [0, 0.85]}
      - {metric: throughput_mbps, of: {flow: tcp1, case: 2, udp: 28}, against: {udp: 16.8}, between: [0, 0.85]}
  - title: A second path raises the total
    test: all flows in case 2 ÷ in case 1 is above 1
    claims:
      - {metric: throughput_mbps, of: {flow: all flows, case: 2}, against: {case: 1}, between: [1, .inf]}
  - title: Separate trunks keep TCP steady as UDP grows
    test: in case 3, each TCP flow ÷ itself at the lowest UDP rate is within 10 % of 1
    claims:
      - {metric: throughput_mbps, of: {flow: tcp1, case: 3}, against: {udp: 16.8}, between: [0.9, 1.1]}
      - {metric: throughput_mbps, of: {flow: tcp2, case: 3}, against: {udp: 16.8}, between: [0.9, 1.1]}
  - title: Trunks that are not end to end lose that protection
    test: in case 4, TCP1 at the highest UDP rate ÷ at the lowest is under 0.9
    claims:
      - {metric: throughput_mbps, of: {flow: tcp1, case: 4, udp: 28}, against: {udp: 16.8}, between: [0, 0.9]}
rows:
  - {of: {case: 1, udp: 16.8, flow: udp}, figures: {throughput_mbps: 15.90}}
  - {of: {case: 1, udp: 16.8, flow: tcp1}, figures: {throughput_mbps: 2.66}}
  - {of: {case: 1, udp: 16.8, flow: tcp2}, figures: {throughput_mbps: 18.56}}
  - {of: {case: 1, udp: 18.7, flow: udp}, figures: {throughput_mbps: 17.80}}
  - {of: {case: 1, udp: 18.7, flow: tcp1}, figures: {throughput_mbps: 2.76}}
  - {of: {case: 1, udp: 18.7, flow: tcp2}, figures: {throughput_mbps: 16.52}}
  - {of: {case: 1, udp: 21, flow: udp}, figures: {throughput_mbps: 19.86}}
  - {of: {case: 1, udp: 21, flow: tcp1}, figures: {throughput_mbps: 2.15}}
  - {of: {case: 1, udp: 21, flow: tcp2}, figures: {throughput_mbps: 16.43}}
  - {of: {case: 1, udp: 24, flow: udp}, figures: {throughput_mbps: 22.63}}
  - {of: {case: 1, udp: 24, flow: tcp1}, figures: {throughput_mbps: 1.99}}
  - {of: {case: 1, udp: 24, flow: tcp2}, figures: {throughput_mbps: 14.59}}
  - {of: {case: 1, udp: 28, flow: udp}, figures: {throughput_mbps: 26.19}}
  - {of: {case: 1, udp: 28, flow: tcp1}, figures: {throughput_mbps: 1.35}}
  - {of: {case: 1, udp: 28, flow: tcp2}, figures: {throughput_mbps: 12.48}}
  - {of: {case: 2, udp: 16.8, flow: udp}, figures: {throughput_mbps: 16.49}}
  - {of: {case: 2, udp: 16.8, flow: tcp1}, figures: {throughput_mbps: 18.91}}
  - {of: {case: 2, udp: 16.8, flow: tcp2}, figures: {throughput_mbps: 12.97}}
  - {of: {case: 2, udp: 18.7, flow: udp}, figures: {throughput_mbps: 18.32}}
  - {of: {case: 2, udp: 18.7, flow: tcp1}, figures: {throughput_mbps: 17.46}}
  - {of: {case: 2, udp: 18.7, flow: tcp2}, figures: {throughput_mbps: 12.98}}
  - {of: {case: 2, udp: 21, flow: udp}, figures: {throughput_mbps: 20.61}}
  - {of: {case: 2, udp: 21, flow: tcp1}, figures: {throughput_mbps: 16.17}}
  - {of: {case: 2, udp: 21, flow: tcp2}, figures: {throughput_mbps: 12.94}}
  - {of: {case: 2, udp: 24, flow: udp}, figures: {throughput_mbps: 23.52}}
  - {of: {case: 2, udp: 24, flow: tcp1}, figures: {throughput_mbps: 15.00}}
  - {of: {case: 2, udp: 24, flow: tcp2}, figures: {throughput_mbps: 12.33}}
  - {of: {case: 2, udp: 28, flow: udp}, figures: {throughput_mbps: 27.45}}
  - {of: {case: 2, udp: 28, flow: tcp1}, figures: {throughput_mbps: 4.54}}
  - {of: {case: 2, udp: 28, flow: tcp2}, figures: {throughput_mbps: 12.97}}
  - {of: {case: 3, udp: 16.8, flow: udp}, figures: {throughput_mbps: 15.64}}
  - {of: {case: 3, udp: 16.8, flow: tcp1}, figures: {throughput_mbps: 21.27}}
  - {of: {case: 3, udp: 16.8, flow: tcp2}, figures: {throughput_mbps: 12.10}}
  - {of: {case: 3, udp: 18.7, flow: udp}, figures: {throughput_mbps: 16.33}}
  - {of: {case: 3, udp: 18.7, flow: tcp1}, figures: {throughput_mbps: 21.21}}
  - {of: {case: 3, udp: 18.7, flow: tcp2}, figures: {throughput_mbps: 12.09}}
  - {of: {case: 3, udp: 21, flow: udp}, figures: {throughput_mbps: 17.34}}
  - {of: {case: 3, udp: 21, flow: tcp1}, figures: {throughput_mbps: 21.08}}
  - {of: {case: 3, udp: 21, flow: tcp2}, figures: {throughput_mbps: 12.08}}
  - {of: {case: 3, udp: 24, flow: udp}, figures: {throughput_mbps: 18.13}}
  - {of: {case: 3, udp: 24, flow: tcp1}, figures: {throughput_mbps: 21.02}}
  - {of: {case: 3, udp: 24, flow: tcp2}, figures: {throughput_mbps: 12.22}}
  - {of: {case: 3, udp: 28, flow: udp}, figures: {throughput_mbps: 19.06}}
  - {of: {case: 3, udp: 28, flow: tcp1}, figures: {throughput_mbps: 21.23}}
  - {of: {case: 3, udp: 28, flow: tcp2}, figures: {throughput_mbps: 12.06}}
  - {of: {case: 4, udp: 16.8, flow: udp}, figures: {throughput_mbps: 16.33}}
  - {of: {case: 4, udp: 16.8, flow: tcp1}, figures: {throughput_mbps: 18.28}}
  - {of: {case: 4, udp: 16.8, flow: tcp2}, figures: {throughput_mbps: 11.88}}
  - {of: {case: 4, udp: 18.7, flow: udp}, figures: {throughput_mbps: 18.27}}
  - {of: {case: 4, udp: 18.7, flow: tcp1}, figures: {throughput_mbps: 17.41}}
  - {of: {case: 4, udp: 18.7, flow: tcp2}, figures: {throughput_mbps: 13.03}}
  - {of: {case: 4, udp: 21, flow: udp}, figures: {throughput_mbps: 20.60}}
  - {of: {case: 4, udp: 21, flow: tcp1}, figures: {throughput_mbps: 4.87}}
  - {of: {case: 4, udp: 21, flow: tcp2}, figures: {throughput_mbps: 13.09}}
  - {of: {case: 4, udp: 24, flow: udp}, figures: {throughput_mbps: 18.27}}
  - {of: {case: 4, udp: 24, flow: tcp1}, figures: {throughput_mbps: 4.86}}
  - {of: {case: 4, udp: 24, flow: tcp2}, figures: {throughput_mbps: 13.12}}
  - {of: {case: 4, udp: 28, flow: udp}, figures: {throughput_mbps: 26.89}}
  - {of: {case: 4, udp: 28, flow: tcp1}, figures: {throughput_mbps: 10.90}}
  - {of: {case: 4, udp: 28, flow: tcp2}, figures: {throughput_mbps: 11.11}}
