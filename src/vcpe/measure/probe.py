"""Proving that frames pass both ways before a trial, and finding where they stop if they do not."""

import math

from vcpe.addresses import SIDES, Side
from vcpe.host.shell import Host
from vcpe.measure.hops import Hop, hops_between
from vcpe.measure.validity import CHECK_VLANS, crossed
from vcpe.records.measurement import PATHS, Measurement, PortResult, StreamResult
from vcpe.records.node_view import Counters
from vcpe.runtimes.running import Running
from vcpe.spec.campaign import DIRECTIONS, Direction, IpVersion
from vcpe.spec.functions import slowest_bps
from vcpe.spec.plan import Stream, Traffic
from vcpe.spec.units import HEADER_AND_FCS_BYTES, smallest_frame_bytes
from vcpe.text import counted

_PPS, _LEAST_PPS = 500, 100  # for all tenants, and for each
_FAULTS_TOLD = 6
_NOISE = 0.15  # of a port's ARP requests: other frames on its cable, or requests that were lost
_ABOUT_HALF = 0.4  # a short MTU lets the small frames by, so it cannot explain a smaller share


def _stream(chain: Running, direction: Direction, ip: IpVersion) -> Stream:
    """An emulated guest must keep up, and a shaper drop none."""
    sizes = (smallest_frame_bytes(ip), chain.mtu + HEADER_AND_FCS_BYTES)
    stream = Stream(direction=direction, ip=ip, pps=max(_LEAST_PPS, _PPS / chain.tenants), sizes=sizes)
    share = min(1, (slowest_bps(chain.functions, direction) or math.inf) / 2 / stream.wire_bps)
    return stream.model_copy(update={"pps": stream.pps * share / len(chain.ip_versions)})


def traffic(chain: Running) -> Traffic:
    """With the largest frame too, so that a short MTU shows here and not as a device's loss."""
    streams = tuple(_stream(chain, direction, ip) for ip in chain.ip_versions for direction in DIRECTIONS)
    return Traffic(streams=streams, warmup_s=0.1, duration_s=0.2, drain_s=1, tenants=chain.tenants)


def passed(measurement: Measurement) -> bool:
    resolved = all(port.resolved for port in measurement.ports.values())
    return resolved and all(map(_mostly_arrived, measurement.streams))


def _mostly_arrived(stream: StreamResult) -> bool:
    return stream.received > stream.sent / 2


def require_frames(host: Host, chain: Running, measurement: Measurement, moved: Counters, more: str = "") -> None:
    if faults := find_faults(chain, measurement, moved):
        subject = f"frames do not pass through {chain.profile}, {chain.topology}:"
        raise host.error("\n  ".join([subject, *faults[:_FAULTS_TOLD], *more.splitlines()]))


def find_faults(chain: Running, measurement: Measurement, moved: Counters) -> list[str]:
    """`moved` is how far the node's counters rose during the probe. Empty when all is well."""
    if crossings := crossed(measurement):
        return [f"{crossings[0]}. {CHECK_VLANS}"]
    unanswered = [side for side in SIDES if not measurement.ports[side].resolved]
    if len(unanswered) == len(SIDES) and _are_swapped(chain, measurement, moved):
        return [
            f"The cables are swapped: the tester's LAN port reaches the node's {chain.edge_ports['wan']}, and its "
            f"WAN port {chain.edge_ports['lan']}. Swap them, or lan and wan in lab_tester_ports."
        ]
    if unanswered:
        return [_arp_fault(chain, side, measurement.ports[side], moved) for side in unanswered]
    faults = [_stream_fault(chain, stream, moved) for stream in measurement.streams]
    return [fault for fault in faults if fault]


def _are_swapped(chain: Running, measurement: Measurement, moved: Counters) -> bool:
    """The tester asks for one gateway twice as often as for the other."""
    asked = [measurement.ports[side].arp_requests for side in SIDES]
    came = [moved.get(f"switch.{chain.edge_ports[side]}.received", 0) for side in reversed(SIDES)]
    return asked[0] > asked[1] > 0 and all(abs(a - b) <= _NOISE * a for a, b in zip(asked, came, strict=True))


def _arp_fault(chain: Running, side: Side, port: PortResult, moved: Counters) -> str:
    tenant = next(iter(port.silent_tenants), None)
    router, requests = chain.vnfs_from(side, tenant)[0], port.arp_requests // chain.tenants
    if port.lacks_ipv6:
        return f"{router.name} answers ARP on its {side.upper()} port, but not for IPv6: check its configuration."
    fault = f"does not answer them on its {side.upper()} port"
    place = _first_stop(hops_between(chain, side, side, [router]), requests, moved, fault) or _at_tester(chain, side)
    vlan = f" for tenant {tenant}" if tenant else ""
    return f"ARP requests from the tester's {side.upper()} port{vlan} {place if requests else _never_leave(side)}."


def _stream_fault(chain: Running, stream: StreamResult, moved: Counters) -> str | None:
    source, destination = PATHS[stream.direction]
    routers, way = chain.vnfs_from(source, stream.tenant), stream.way + " IPv6" * (stream.ip == 6)
    if _mostly_arrived(stream):
        if stream.hops == (len(routers), len(routers)):
            return None
        return (
            f"{way} frames should cross {counted(len(routers), 'router')}, but their TTL fell by "
            f"{' to '.join(map(str, sorted(set(stream.hops or ()))))}. Look for a bypass or a loop."
        )
    if not stream.sent:
        return f"{way} frames {_never_leave(source)}."
    place = _first_stop(hops_between(chain, source, destination, routers), stream.sent, moved, "does not send them on")
    place = place or (_at_tester(chain, destination) if chain.switch else _IN_CHAIN)
    if not stream.received:
        return f"{way} frames {place}."
    few = f"only {stream.received} of {stream.sent} {way} frames arrive."
    if stream.received < _ABOUT_HALF * stream.sent:
        return f"{few} The others {place}."
    return f"{few} Half of them are as long as can be: check that every link has an MTU of {chain.mtu}."


_IN_CHAIN = "are not forwarded, though both ends of the chain answer ARP: check the routers' configuration"


def _never_leave(side: Side) -> str:
    return f"cannot be sent: check that the tester's {side.upper()} link is up at both ends"


def _at_tester(chain: Running, side: Side) -> str:
    if chain.switch is None:
        return "get lost, and this node's counters are not read: check the cabling, the VLAN ids and the routers"
    return f"get back to the cable, but not intact to the tester's {side.upper()} port: check the cabling"


def _first_stop(path: list[Hop], expected: int, moved: Counters, routers_fault: str) -> str | None:
    """Half is the mark, because the counters also see a few ARP and ICMP frames."""
    for hop in path:
        if moved.get(hop.counter, 0) < expected / 2:
            if hop is path[0]:
                return f"never reach the switch's port {hop.port}: check the cabling"
            fault = f", which {routers_fault}" if hop.router else ""
            drops = ", ".join(f"{count} {reason}" for reason, count in hop.drops(moved).items())
            return f"stop {hop.place}{fault}" + (f" (its drops: {drops})" if drops else "")
    return None
