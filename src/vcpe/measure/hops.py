"""The counters along a chain, and the hop at which they show that frames were lost."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vcpe.addresses import Side, port_name
from vcpe.records.measurement import PATHS, Measurement
from vcpe.records.node_view import Counters, HopLoss
from vcpe.runtimes.running import Running, RunningVnf
from vcpe.spec.campaign import DIRECTIONS, Direction

# A router takes ARP frames in and sends its own out, also while the tester is not listening.
_ARP_FRAMES = 4
_TESTER = "tester"


@dataclass(frozen=True)
class Hop:
    counter: str  # at its far end
    place: str
    port: str | None = None  # the switch's, if that has the counter
    router: str | None = None  # the one that it crosses

    @property
    def is_exact(self) -> bool:
        return not self.router and self.counter != _TESTER

    def drops(self, moved: Counters) -> Counters:
        """What the device there admits to, by reason."""
        if self.router:
            prefix = f"{self.router}.drops."
            return {name.removeprefix(prefix): count for name, count in moved.items() if name.startswith(prefix)}
        reason = "tx_dropped" if self.counter.endswith(".sent") else "rx_dropped"
        count = moved.get(f"switch.{self.port}.{reason}")
        return {reason: count} if count else {}


def hops_between(chain: Running, source: Side, destination: Side, routers: Sequence[RunningVnf]) -> list[Hop]:
    """From the tester to the switch's last port. There are none on a node whose counters are not read."""
    if chain.switch is None:
        return []
    port = chain.edge_ports[source]
    hops = [Hop(f"switch.{port}.received", f"between the tester and the switch's port {port}", port)]

    def across_switch(to: str) -> Hop:
        return Hop(f"switch.{to}.sent", f"in the switch, between its ports {port} and {to}", to)

    for router in routers:
        name = router.name
        hops.append(across_switch(port_name(name, source)))
        port = port_name(name, destination)
        back = f"switch.{port}.received"
        if router.counters:
            hops.append(Hop(f"{name}.{source}.received", f"between the switch and router {name}"))
            hops.append(Hop(f"{name}.{destination}.sent", f"in router {name}", router=name))
            hops.append(Hop(back, f"between router {name} and the switch", port))
        else:
            hops.append(Hop(back, f"in router {name}", port, name))
    return [*hops, across_switch(chain.edge_ports[destination])]


def locate_losses(chain: Running, seen: Measurement, moved: Counters) -> list[HopLoss]:
    """`moved` is how far the node's counters rose. A search has many steps behind them, and so gets no answer."""
    lost = {it.direction for it in (*seen.streams, *seen.discarded_streams) if it.lost}
    lossy = [direction for direction in DIRECTIONS if direction in lost and chain.switch and not seen.search]
    return [loss for direction in lossy for loss in _locate(chain, seen, direction, moved)]


def _gaps(chain: Running, sent: int, source: Side, destination: Side, moved: Counters) -> list[tuple[Hop, int]]:
    """The frames that each hop lacks. The tenants share the first hop and the last, and part in the second."""

    def count(*hops: Hop) -> int:
        return sum(moved.get(hop.counter, 0) for hop in hops)

    paths = [hops_between(chain, source, destination, chain.vnfs_from(source, it + 1)) for it in range(chain.tenants)]
    first, second, *_, last = paths[0]
    if chain.tenants > 1:
        second = replace(second, place=f"in the switch, between its port {first.port} and the tenants")
        last = replace(last, place=f"in the switch, between the tenants and its port {last.port}")
    return [
        (first, sent - count(first)),
        (second, count(first) - count(*(path[1] for path in paths))),
        *((hop, count(before) - count(hop)) for path in paths for before, hop in itertools.pairwise(path[1:-1])),
        (last, count(*(path[-2] for path in paths)) - count(last)),
    ]


def _locate(chain: Running, seen: Measurement, direction: Direction, moved: Counters) -> list[HopLoss]:
    source, destination = PATHS[direction]
    arrivals, gaps = seen.ports[destination], _gaps(chain, seen.ports[source].sent, source, destination, moved)
    last = gaps[-1][0]
    arrived = arrivals.received + arrivals.dropped
    to_tester = Hop(_TESTER, f"between the switch's port {last.port} and the tester")
    gaps += [(to_tester, moved.get(last.counter, 0) - arrived), (Hop("", "to corruption on the way"), arrivals.corrupt)]
    sure = [
        (hop, gap)
        for hop, gap in gaps
        if gap > (0 if hop.is_exact else _ARP_FRAMES * (1 if hop.router else chain.tenants))
    ]
    explained = sum(gap for _, gap in sure) >= sum(it.lost for it in seen.streams if it.direction == direction)
    return [
        HopLoss(direction=direction, place=hop.place, frames=gap, drops=hop.drops(moved))
        for hop, gap in (sure if explained else gaps)
        if gap > 0
    ]
