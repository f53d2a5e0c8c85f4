"""The counters along a chain, and the hop at which they show that frames were lost."""

from collections.abc import Sequence
from dataclasses import dataclass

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


def _locate(chain: Running, seen: Measurement, direction: Direction, moved: Counters) -> list[HopLoss]:
    source, destination = PATHS[direction]
    hops = hops_between(chain, source, destination, chain.vnfs[:: 1 if source == "lan" else -1])
    arrivals = seen.ports[destination]
    counts = [seen.ports[source].sent, *(moved.get(hop.counter, 0) for hop in hops)]
    counts += [arrivals.received + arrivals.dropped, arrivals.received + arrivals.dropped - arrivals.corrupt]
    hops.append(Hop(_TESTER, f"between the switch's port {hops[-1].port} and the tester"))
    hops.append(Hop("", "to corruption on the way"))
    gaps = [(hop, before - after) for hop, before, after in zip(hops, counts, counts[1:], strict=False)]
    sure = [(hop, gap) for hop, gap in gaps if gap > (0 if hop.is_exact else _ARP_FRAMES)]
    explained = sum(gap for _, gap in sure) >= sum(it.lost for it in seen.streams if it.direction == direction)
    return [
        HopLoss(direction=direction, place=hop.place, frames=gap, drops=hop.drops(moved))
        for hop, gap in (sure if explained else gaps)
        if gap > 0
    ]
