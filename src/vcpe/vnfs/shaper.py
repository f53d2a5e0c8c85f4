"""A rate in each direction. EF goes first, and it and the rest each have a queue that drops at its tail."""

import json

from vcpe.addresses import Addressing, Side
from vcpe.records.node_view import SHAPED, SHAPED_EF, Counters
from vcpe.spec.functions import Shaper
from vcpe.spec.units import LONGEST_ON_WIRE_BYTES
from vcpe.vnfs import router
from vcpe.vnfs.base import Vnf

_BURST_S = 0.01  # as in the DPDK program
_UNSEEN_BYTES = 24  # the FCS, the preamble and the gap
_QUEUES = {"10:": SHAPED_EF, "20:": SHAPED}


def _rates_bps(shaper: Shaper) -> dict[Side, int]:
    return {"lan": shaper.downstream_bps, "wan": shaper.upstream_bps}


def burst_bytes(rate_bps: int) -> int:
    return max(round(rate_bps / 8 * _BURST_S), 2 * LONGEST_ON_WIRE_BYTES)


def _tc_lines(side: Side, rate_bps: int, queue_frames: int) -> list[str]:
    """EF never has to borrow, and the rest has only what it can borrow. ARP and neighbour discovery pass by."""
    burst = burst_bytes(rate_bps)
    ceiling = f"ceil {rate_bps} cburst {burst} overhead {_UNSEEN_BYTES} quantum {LONGEST_ON_WIRE_BYTES}"
    return [
        f"qdisc add dev {side} root handle 1: htb",
        f"class add dev {side} parent 1: classid 1:1 htb rate {rate_bps} burst {burst} {ceiling}",
        f"class add dev {side} parent 1:1 classid 1:10 htb prio 0 rate {rate_bps} burst {burst} {ceiling}",
        f"class add dev {side} parent 1:1 classid 1:20 htb prio 1 rate 1000 burst 100 {ceiling}",
        *(f"qdisc add dev {side} parent 1:{it[:-1]} handle {it} pfifo limit {queue_frames}" for it in _QUEUES),
        f"filter add dev {side} parent 1: prio 1 protocol ip u32 match ip dsfield 0xb8 0xfc flowid 1:10",
        f"filter add dev {side} parent 1: prio 1 protocol ip u32 match u32 0 0 flowid 1:20",
        f"filter add dev {side} parent 1: prio 2 protocol ipv6 u32 match u8 255 0xff at 7 flowid 1:0",
        f"filter add dev {side} parent 1: prio 2 protocol ipv6 u32 match ip6 dst ff00::/8 flowid 1:0",
        f"filter add dev {side} parent 1: prio 2 protocol ipv6 u32 match ip6 priority 0xb8 0xfc flowid 1:10",
        f"filter add dev {side} parent 1: prio 2 protocol ipv6 u32 match u32 0 0 flowid 1:20",
    ]


def _script(shaper: Shaper, own: Addressing) -> str:
    lines = [line for side, rate in _rates_bps(shaper).items() for line in _tc_lines(side, rate, shaper.queue_frames)]
    return "\n".join(["tc -batch - <<'END'", *lines, "END", router.linux_setup(own)])


def _config(shaper: Shaper, own: Addressing) -> str:
    lines = [f"shape {side} {rate} {shaper.queue_frames}\n" for side, rate in _rates_bps(shaper).items()]
    return "".join([router.config(own), *lines])


def _linux_drops(text: str) -> Counters:
    queues = json.loads(text)
    return {reason: sum(it["drops"] for it in queues if it["handle"] == handle) for handle, reason in _QUEUES.items()}


def _dpdk_mb(shaper: Shaper, own: Addressing) -> int:
    """Each of four queues may be full of buffers."""
    return router.dpdk_mb(own) + router.whole_pages_mb(4 * shaper.queue_frames * 2500)


SHAPER = Vnf[Shaper](
    script=_script,
    config=_config,
    linux_counters=router.linux_counters("tc -json -statistics qdisc"),
    parse_counters=router.parsers(_linux_drops),
    dpdk_mb=_dpdk_mb,
)
