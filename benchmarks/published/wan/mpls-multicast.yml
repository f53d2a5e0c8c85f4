---
# Reference data: figures that others published. None was measured by vcpe.
source: Pointurier (2002)
note: He measured real routers on Fast Ethernet. The 80 Mbit/s of a probing group of 4 is approximate.
findings:
  - title: IP is slightly faster than MPLS
    test: its throughput ÷ MPLS's is between 1 and 1.02
    claims:
      - metric: throughput_mbps
        of: {case: IP unicast}
        against: &unicast {case: MPLS unicast, receiver: first}
        between: [1, 1.02]
  - title: All members of a group see the same throughput
    test: each one's ÷ the first's is within 1 % of 1
    claims:
      - {metric: throughput_mbps, of: {}, against: {receiver: first}, between: [0.99, 1.01]}
  - title: Group size costs little, until the routers run out of CPU
    test: a member's throughput ÷ MPLS unicast's is 0.95 or more
    claims:
      - {metric: throughput_mbps, of: {case: group of 2}, against: *unicast, between: [0.95, .inf]}
      - {metric: throughput_mbps, of: {case: group of 3}, against: *unicast, between: [0.95, .inf]}
      - {metric: throughput_mbps, of: {case: group of 4}, against: *unicast, between: [0.95, .inf]}
  - title: Probing costs little, until the routers run out of CPU
    test: a member's throughput ÷ MPLS unicast's is 0.95 or more
    claims:
      - {metric: throughput_mbps, of: {case: group of 2 probing}, against: *unicast, between: [0.95, .inf]}
      - {metric: throughput_mbps, of: {case: group of 3 probing}, against: *unicast, between: [0.95, .inf]}
      - {metric: throughput_mbps, of: {case: group of 4 probing}, against: *unicast, between: [0.95, .inf]}
rows:
  - {of: {datagram: 8192, case: IP unicast}, figures: {throughput_mbps: 93.552}}
  - {of: {datagram: 8192, case: MPLS unicast}, figures: {throughput_mbps: 93.292}}
  - {of: {datagram: 8192, case: group of 2}, figures: {throughput_mbps: 93.286}}
  - {of: {datagram: 8192, case: group of 2 probing}, figures: {throughput_mbps: 93.215}}
  - {of: {datagram: 8192, case: group of 4}, figures: {throughput_mbps: 93.3}}
  - {of: {datagram: 8192, case: group of 4 probing}, figures: {throughput_mbps: 92.1}}
  - {of: {datagram: 1024, case: IP unicast}, figures: {throughput_mbps: 91.694}}
  - {of: {datagram: 1024, case: MPLS unicast}, figures: {throughput_mbps: 91.114}}
  - {of: {datagram: 1024, case: group of 2}, figures: {throughput_mbps: 88.809}}
  - {of: {datagram: 1024, case: group of 2 probing}, figures: {throughput_mbps: 80.609}}
  - {of: {datagram: 1024, case: group of 4 probing}, figures: {throughput_mbps: 80}}
