"""Frame counters at each hop of a node, read outside the measured window."""

import json
from typing import Any

from vcpe.errors import LabError
from vcpe.host import daemons, ovs
from vcpe.host.shell import Host, in_namespace, words
from vcpe.records.node_view import Counters
from vcpe.runtimes.qemu import guests
from vcpe.runtimes.running import Running, RunningVnf

_LINUX_DROPS = {
    "InHdrErrors": "bad_header_or_ttl_expired",
    "InAddrErrors": "not_forwarding",
    "InNoRoutes": "no_route",
    "InDiscards": "discarded",
    "OutDiscards": "discarded_on_output",
    "InTruncatedPkts": "truncated",
}


def read_counters(host: Host, chain: Running) -> Counters:
    """Fails if the switch or a router has died, which would otherwise pass for a device's loss."""
    if (switch := chain.switch) is None:
        return {}
    require_alive(host, chain)
    routers = [router for router in chain.routers if router.kind]
    dump = ("--names", "--protocols=OpenFlow10,OpenFlow13", "dump-ports")
    scripts = {"switch": "\n".join(ovs.command(switch.run_dir, "ovs-ofctl", *dump, name) for name in switch.bridges)}
    scripts |= {router.name: _router_script(host, router) for router in routers}
    found = host.sections(scripts, "read the counters of the switch and the routers")
    ports = ovs.parse_port_counters(found["switch"])
    tree: dict[str, Any] = {"switch": {ours: ports[name] for name, ours in switch.ports.items() if name in ports}}
    for router in routers:
        tree[router.name] = (parse_dpdk_router if router.kind == "dpdk" else parse_linux_router)(found[router.name])
    return {
        f"{device}.{group}.{name}": value
        for device, groups in tree.items()
        for group, counters in groups.items()
        for name, value in counters.items()
    }


def require_alive(host: Host, chain: Running) -> None:
    if chain.daemons:
        daemons.require_alive(host, list(chain.daemons))
    script = [f"[ -d /proc/{pid} ] || echo {words(name)}" for name, pid in chain.processes.items()]
    if script and (dead := host.output("\n".join(script), "look at the node's processes").split()):
        raise host.error(f"{dead[0]} is no longer running. See the node's journal and /var/log/libvirt/qemu.")


def has_died(host: Host, chain: Running) -> bool:
    try:
        require_alive(host, chain)
    except LabError:
        return True
    return False


def increase(before: Counters, after: Counters) -> Counters:
    """Counters that did not move are left out."""
    return {name: value - before.get(name, 0) for name, value in after.items() if value != before.get(name, 0)}


def _router_script(host: Host, router: RunningVnf) -> str:
    if router.agent:
        return guests.query_script(router.name, router.agent, "counters")
    if not router.counters:
        files = [f"/proc/net/{name}" for name in ("dev", "snmp", "netstat")]
        return words(*in_namespace(router.namespace), "cat", *files)
    file = words(router.counters)
    return (
        f"rm -f {file}\n"
        f"{daemons.alive_test(host, router.name)} || {{ echo '{router.name} is no longer running.' >&2; exit 1; }}\n"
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
