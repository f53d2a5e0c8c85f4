"""Proving that frames pass both ways before a trial, and finding where they stop if they do not."""

from vcpe.campaign.campaign import DIRECTIONS
from vcpe.campaign.plan import Stream, Traffic
from vcpe.lab.chain import Side
from vcpe.lab.layout import Layout
from vcpe.lab.node import port_name
from vcpe.measure.counters import Counters
from vcpe.measure.tester import PATHS, Measurement, StreamResult
from vcpe.text import counted

# The largest frame too, so that a short MTU shows here and not as a device's loss.
TRAFFIC = Traffic(
    streams=tuple(Stream(direction=direction, pps=500, sizes=(64, 1518)) for direction in DIRECTIONS),
    warmup_s=0.1,
    duration_s=0.2,
    drain_s=1,
)

# A counter on the way, and what it means when the frames did not get as far as that.
Checkpoint = tuple[str, str]


def find_faults(layout: Layout, measurement: Measurement, moved: Counters) -> list[str]:
    """`moved` is how far the node's counters rose during the probe. Empty when all is well."""
    unanswered = [side for side, port in measurement.ports.items() if not port.resolved]
    if unanswered:
        return [_arp_fault(layout, side, measurement.ports[side].arp_requests, moved) for side in unanswered]
    faults = [_stream_fault(layout, stream, moved) for stream in measurement.streams]
    return [fault for fault in faults if fault]


def _arp_fault(layout: Layout, side: Side, requests: int, moved: Counters) -> str:
    router = layout.routers[0 if side == "lan" else -1].name
    path = _path(layout, side, side, [router], f"does not answer them on its {side.upper()} port")
    place = _first_stop(path, requests, moved) or _at_tester(side)
    return f"ARP requests from the tester's {side.upper()} port {place if requests else _never_leave(side)}."


def _stream_fault(layout: Layout, stream: StreamResult, moved: Counters) -> str | None:
    source, destination = PATHS[stream.direction]
    routers = [router.name for router in layout.routers][:: 1 if source == "lan" else -1]
    if stream.received > stream.sent / 2:
        if stream.hops == (len(routers), len(routers)):
            return None
        return (
            f"{stream.direction} frames should cross {counted(len(routers), 'router')}, but their TTL fell by "
            f"{' to '.join(map(str, sorted(set(stream.hops or ()))))}. Look for a bypass or a loop."
        )
    if not stream.sent:
        return f"{stream.direction} frames {_never_leave(source)}."
    path = _path(layout, source, destination, routers, "does not send them on")
    place = _first_stop(path, stream.sent, moved) or _at_tester(destination)
    if stream.received:
        return f"only {stream.received} of {stream.sent} {stream.direction} frames arrive. {_HALF_LOST}"
    return f"{stream.direction} frames {place}."


_HALF_LOST = "Half of them have 1518 bytes: check that every link has an MTU of 1500."


def _never_leave(side: Side) -> str:
    return f"cannot be sent: check that the tester's {side.upper()} link is up at both ends"


def _at_tester(side: Side) -> str:
    return f"get back to the cable, but not intact to the tester's {side.upper()} port: check the cabling"


def _path(layout: Layout, source: Side, destination: Side, routers: list[str], verb: str) -> list[Checkpoint]:
    port = layout.edge_ports[source]
    path = [(f"switch.{port}.received", f"never reach the switch's port {port}: check the cabling")]

    def across_switch(to: str) -> Checkpoint:
        return f"switch.{to}.sent", f"stop in the switch, between its ports {port} and {to}"

    for router in routers:
        path.append(across_switch(port_name(router, source)))
        path.append((f"{router}.{source}.received", f"stop between the switch and router {router}"))
        path.append((f"{router}.{destination}.sent", f"stop in router {router}, which {verb}"))
        port = port_name(router, destination)
        path.append((f"switch.{port}.received", f"stop between router {router} and the switch"))
    return [*path, across_switch(layout.edge_ports[destination])]


def _first_stop(path: list[Checkpoint], expected: int, moved: Counters) -> str | None:
    """Half is the mark, because the counters also see a few ARP and ICMP frames."""
    for counter, meaning in path:
        if moved.get(counter, 0) < expected / 2:
            prefix = f"{counter.partition('.')[0]}.drops."
            drops = [f"{n} {name.removeprefix(prefix)}" for name, n in moved.items() if name.startswith(prefix)]
            return meaning + (f" (its drops: {', '.join(drops)})" if drops else "")
    return None
