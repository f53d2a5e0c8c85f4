"""Matching a node's clock to the tester's, by way of the control machine's."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from vcpe.host.shell import Host
from vcpe.model import Model


class ClockReading(NamedTuple):
    """Two clocks at one moment."""

    control_ns: int
    host_ns: int


def read(host: Host) -> ClockReading:
    """Within half of the quickest round trip."""
    found = []
    for _ in range(3):
        before_ns, told_ns = time.time_ns(), int(host.output("date +%s%N", "read the clock"))
        trip_ns = time.time_ns() - before_ns
        found.append((trip_ns, ClockReading(before_ns + trip_ns // 2, told_ns)))
    return min(found)[1]


def _convert(unix_ns: int, pairs: Sequence[tuple[int, int]]) -> int:
    """Between the first pair and the last, the clocks are taken to drift apart evenly."""
    if not pairs:
        return unix_ns
    (began_ns, first_ns), (ended_ns, last_ns) = pairs[0], pairs[-1]
    share = min(1, max(0, (unix_ns - began_ns) / max(1, ended_ns - began_ns)))
    return unix_ns + first_ns - began_ns + round(share * ((last_ns - ended_ns) - (first_ns - began_ns)))


class ClockMatch(Model):
    """The readings around one attempt. A node that is the tester's host needs none."""

    of_node: tuple[ClockReading, ...] = ()
    of_tester: tuple[ClockReading, ...] = ()

    def with_node(self, host: Host) -> "ClockMatch":
        return self.model_copy(update={"of_node": (*self.of_node, read(host))})

    def with_tester(self, host: Host) -> "ClockMatch":
        return self.model_copy(update={"of_tester": (*self.of_tester, read(host))})

    def at_tester(self, node_ns: int) -> int:
        return _convert(_convert(node_ns, [(it.host_ns, it.control_ns) for it in self.of_node]), self.of_tester)
