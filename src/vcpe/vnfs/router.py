"""An IPv4 router with static routes."""

import json

from vcpe.addresses import Addressing
from vcpe.host.shell import words
from vcpe.records.node_view import Counters
from vcpe.spec.topology import Function
from vcpe.vnfs.base import Vnf

_LINUX_DROPS = {
    "InHdrErrors": "bad_header_or_ttl_expired",
    "InAddrErrors": "not_forwarding",
    "InNoRoutes": "no_route",
    "InDiscards": "discarded",
    "OutDiscards": "discarded_on_output",
    "InTruncatedPkts": "truncated",
}


def _script(_: Function, own: Addressing) -> str:
    lines = ["echo 1 >/proc/sys/net/ipv4/ip_forward", "ip link set dev lo up"]
    # By default each port answers ARP for the other's address too, which would hide swapped cables.
    lines.append("echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore")
    lines += [words("ip", "address", "add", it.address, "dev", it.side) for it in own.interfaces]
    return "\n".join([*lines, *(words("ip", "route", "add", it.network, "via", it.gateway) for it in own.routes)])


def _config(_: Function, own: Addressing) -> str:
    ports = [f"port {it.address}\n" for it in own.interfaces]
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


# Half of its memory is rte_lpm's first table.
ROUTER = Vnf(_script, _config, {"linux": _linux_counters, "dpdk": _dpdk_counters}, dpdk_mb=128)
