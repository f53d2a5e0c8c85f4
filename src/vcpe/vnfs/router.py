"""A router with static routes, which the other functions build on."""

import json
import math
from collections.abc import Callable

from vcpe.addresses import Addressing
from vcpe.host.shell import words
from vcpe.records.node_view import Counters
from vcpe.spec.functions import PlainRouter
from vcpe.vnfs.base import Implementation, Parser, Vnf

_LINUX_DROPS = {
    "InHdrErrors": "bad_header_or_ttl_expired",
    "InAddrErrors": "not_forwarding",
    "InNoRoutes": "no_route",
    "InDiscards": "discarded",
    "OutDiscards": "discarded_on_output",
    "InTruncatedPkts": "truncated",
}


def linux_setup(own: Addressing) -> str:
    lines = ["echo 1 >/proc/sys/net/ipv4/ip_forward", "ip link set dev lo up"]
    # By default each port answers ARP for the other's address too, which would hide swapped cables.
    lines.append("echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore")
    lines += [words("ip", "address", "add", it.address, "dev", it.side) for it in own.interfaces]
    if own.has_ipv6:
        lines.append("echo 0 >/proc/sys/net/ipv6/conf/all/disable_ipv6")
        lines.append("echo 1 >/proc/sys/net/ipv6/conf/all/forwarding")
        lines += [words("ip", "address", "add", it.address6, "dev", it.side, "nodad") for it in own.interfaces]
    return "\n".join([*lines, *(words("ip", "route", "add", it.network, "via", it.gateway) for it in own.routes)])


def config(own: Addressing) -> str:
    ports = [f"port {it.address} {it.address6}\n" if it.address6 else f"port {it.address}\n" for it in own.interfaces]
    return "".join([*ports, *(f"route {it.network} via {it.gateway}\n" for it in own.routes)])


def _dpdk_counters(text: str) -> dict[str, Counters]:
    counters = json.loads(text)
    lan, wan = counters["ports"]
    return {"lan": lan, "wan": wan, "drops": counters["drops"]}


def _linux_counters(text: str) -> dict[str, Counters]:
    rows: dict[str, list[list[str]]] = {}
    for line in text.splitlines():
        label, _, rest = line.partition(":")
        rows.setdefault(label.strip(), []).append(rest.split())
    protocol = {name: value for label in ("Ip", "IpExt") for name, value in zip(*rows[label], strict=True)}
    ports = {side: {"received": int(rows[side][0][1]), "sent": int(rows[side][0][9])} for side in ("lan", "wan")}
    return {**ports, "drops": {reason: int(protocol[name]) for name, reason in _LINUX_DROPS.items()}}


def linux_counters(own_drops: str = "") -> str:
    """`own_drops` is a command that prints one line."""
    return f"cat /proc/net/dev /proc/net/snmp /proc/net/netstat\n{own_drops}"


def parsers(own_drops: Callable[[str], Counters]) -> dict[Implementation, Parser]:
    def linux(text: str) -> dict[str, Counters]:
        common, _, own = text.strip().rpartition("\n")
        counters = _linux_counters(common)
        return counters | {"drops": counters["drops"] | own_drops(own)}

    return {"linux": linux, "dpdk": _dpdk_counters}


def whole_pages_mb(size_bytes: int) -> int:
    return 2 * math.ceil(size_bytes / 2**21)


def dpdk_mb(own: Addressing) -> int:
    """Most of it is the first table of rte_lpm, and that of rte_lpm6."""
    return 128 + 96 * own.has_ipv6


ROUTER = Vnf[PlainRouter](
    script=lambda _, own: linux_setup(own),
    config=lambda _, own: config(own),
    linux_counters=linux_counters(),
    parse_counters={"linux": _linux_counters, "dpdk": _dpdk_counters},
    dpdk_mb=lambda _, own: dpdk_mb(own),
)
