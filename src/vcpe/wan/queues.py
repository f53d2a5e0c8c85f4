"""A hop's HTB queues: one for each trunk and each class, one for link probes, and one for the rest."""

from collections.abc import Iterator
from dataclasses import dataclass

from vcpe.spec.wan.graph import UNSEEN_BYTES, Hop, Network, Scenario
from vcpe.wan.layout import queue_device

_BFD_PORT = 3784
_LEAST_BPS = 8000
_PROBE_BITS = 8 * (66 + UNSEEN_BYTES)
# A link makes up for a timer that is this late, so a burst of this length passes at once.
_BURST_S = 0.002
_LARGEST_BYTES = 1600


@dataclass(frozen=True)
class Queue:
    name: str
    bps: float  # assured
    ceiling_bps: float
    packets: int
    priority: int = 4
    filters: tuple[str, ...] = ()


def plan_queues(network: Network, scenario: Scenario, hop: Hop) -> dict[int, Queue]:
    """By HTB's number for each. The last takes what no filter claims."""
    link, queues = network.hops[hop], []
    for path in (path for path in scenario.paths if hop in path.hops):
        if bps := path.reserve_bps:
            match = f"prio 2 protocol mpls_uc u32 match u32 {scenario.label(path, hop) << 12:#x} 0xfffff000 at 0"
            queues.append(Queue(f"trunk {path.name}", bps, link.bps if path.borrow else bps, link.queue, 4, (match,)))
    if scenario.probes_ms:
        match = f"prio 1 protocol ip u32 match ip protocol 17 0xff match ip dport {_BFD_PORT} 0xffff"
        # A probe comes up to a quarter early. A later fragment, which has no ports, must not pass for one.
        bps = _PROBE_BITS * 1000 / scenario.probes_ms / 0.75
        queues.append(Queue("probes", bps, link.bps, link.queue, 0, (f"{match} match u16 0 0x1fff at 6",)))
    left_bps = max(0, link.bps - sum(queue.bps for queue in queues))
    for each in scenario.classes:
        filters = (
            f"prio 3 protocol mpls_uc u32 match u32 {each.traffic_class << 9:#x} 0xe00 at 0",
            f"prio 4 protocol ip u32 match ip dsfield {each.dscp << 2:#x} 0xfc",
        )
        bps = max(_LEAST_BPS, each.share * left_bps)
        ceiling_bps = link.bps if each.borrow else bps
        queues.append(Queue(f"class {each.name}", bps, ceiling_bps, each.queue or link.queue, each.priority, filters))
    rest_bps = max(_LEAST_BPS, link.bps - sum(queue.bps for queue in queues))
    return dict(enumerate([*queues, Queue("default", rest_bps, link.bps, link.queue)], 0x10))


def _shaping(bps: float, ceiling_bps: float) -> str:
    bursts = [round(_LARGEST_BYTES + rate * _BURST_S / 8) for rate in (bps, ceiling_bps)]
    return (
        f"htb rate {bps:.0f}bit ceil {ceiling_bps:.0f}bit burst {bursts[0]} cburst {bursts[1]} "
        f"overhead {UNSEEN_BYTES} quantum {_LARGEST_BYTES}"
    )


def tc_commands(network: Network, scenario: Scenario) -> Iterator[str]:
    for hop, link in network.hops.items():
        device, queues = f"dev {queue_device(network, hop)}", plan_queues(network, scenario, hop)
        # Replacing HTB by HTB would keep its classes.
        yield f"qdisc replace {device} root handle 2: pfifo"
        yield f"qdisc replace {device} root handle 1: htb default {max(queues):x}"
        yield f"class add {device} parent 1: classid 1:1 {_shaping(link.bps, link.bps)}"
        for number, queue in queues.items():
            shaping = _shaping(queue.bps, queue.ceiling_bps)
            yield f"class add {device} parent 1:1 classid 1:{number:x} {shaping} prio {queue.priority}"
            yield f"qdisc add {device} parent 1:{number:x} handle {number:x}: pfifo limit {queue.packets}"
            yield from (f"filter add {device} parent 1: {match} flowid 1:{number:x}" for match in queue.filters)
