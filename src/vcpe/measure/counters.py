"""Frame counters at each hop of a node, read outside the measured window."""

import json
from typing import Any

from vcpe.lab import daemons, guests, ovs
from vcpe.lab.host import Host, in_namespace, words
from vcpe.lab.layout import Layout
from vcpe.lab.router_plan import Router

# Keyed "switch.PORT.COUNTER", "ROUTER.SIDE.COUNTER" or "ROUTER.drops.REASON".
Counters = dict[str, int]

_LINUX_DROPS = {
    "InHdrErrors": "bad_header_or_ttl_expired",
    "InAddrErrors": "not_forwarding",
    "InNoRoutes": "no_route",
    "InDiscards": "discarded",
    "OutDiscards": "discarded_on_output",
    "InTruncatedPkts": "truncated",
}


def read_counters(host: Host, layout: Layout) -> Counters:
    """Fails if the switch or a router has died, which would otherwise pass for a device's loss."""
    routers = [router.name for router in layout.routers if router.daemon]
    daemons.require_alive(host, [ovs.DATABASE_DAEMON, ovs.SWITCH_DAEMON, *routers])
    scripts = {"switch": ovs.command(host, "ovs-ofctl", "--names", "dump-ports", ovs.BRIDGE)}
    scripts |= {router.name: _router_script(host, router) for router in layout.routers}
    found = host.sections(scripts, "read the counters of the switch and the routers")
    tree: dict[str, Any] = {"switch": ovs.parse_port_counters(found["switch"])}
    tree["switch"].pop("LOCAL", None)
    for router in layout.routers:
        tree[router.name] = (parse_dpdk_router if router.kind == "dpdk" else parse_linux_router)(found[router.name])
    return {
        f"{device}.{group}.{name}": value
        for device, groups in tree.items()
        for group, counters in groups.items()
        for name, value in counters.items()
    }


def increase(before: Counters, after: Counters) -> Counters:
    """Counters that did not move are left out."""
    return {name: value - before.get(name, 0) for name, value in after.items() if value != before.get(name, 0)}


def _router_script(host: Host, router: Router) -> str:
    if router.guest:
        return guests.query_script(router.name, router.guest.folder, "counters")
    if not router.daemon:
        files = [f"/proc/net/{name}" for name in ("dev", "snmp", "netstat")]
        return words(*in_namespace(router.namespace), "cat", *files)
    file = words(router.counters)
    return (
        f"rm -f {file}\n"
        f"kill -s USR1 {daemons.pid_text(host, router.name)}\n"
        f"for _ in $(seq 500); do [ ! -e {file} ] || break; sleep 0.01; done\n"
        f"cat {file} 2>/dev/null || {{ echo '{router.name} does not answer.' >&2; exit 1; }}"
    )


def parse_dpdk_router(text: str) -> dict[str, Counters]:
    counters = json.loads(text)
    lan, wan = counters["ports"]
    return {"lan": lan, "wan": wan, "drops": counters["drops"]}


def parse_linux_router(text: str) -> dict[str, Counters]:
    rows: dict[str, list[list[str]]] = {}
    for line in text.splitlines():
        label, _, rest = line.partition(":")
        rows.setdefault(label.strip(), []).append(rest.split())
    protocol = {name: value for label in ("Ip", "IpExt") for name, value in zip(*rows[label], strict=True)}
    ports = {side: {"received": int(rows[side][0][1]), "sent": int(rows[side][0][9])} for side in ("lan", "wan")}
    return {**ports, "drops": {reason: int(protocol[name]) for name, reason in _LINUX_DROPS.items()}}
