"""Reading a running WAN: its audit, and its queues' counters."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from vcpe.audit.platform import read_platform
from vcpe.host import daemons
from vcpe.host.shell import Host, in_namespace, words
from vcpe.node.machine import Machine
from vcpe.records.audit import Audit, CheckState
from vcpe.records.node_view import Counters
from vcpe.spec.profiles import Profile
from vcpe.spec.wan.graph import Network, Scenario
from vcpe.wan import rules
from vcpe.wan.lab import SWITCH_DAEMON, command
from vcpe.wan.layout import NAMESPACE, bridge, link_port, queue_device
from vcpe.wan.queues import plan_queues

_TC = words(*in_namespace(NAMESPACE), "tc")
_PREFIXES = {"": 1, "K": 1e3, "M": 1e6, "G": 1e9}

Readings = Mapping[str, str]


def _leaves(listing: str) -> dict[tuple[str, int], dict[str, Any]]:
    return {(it["dev"], int(it["handle"][:-1], 16)): it for it in json.loads(listing) if it["kind"] == "pfifo"}


def read_counters(host: Host, network: Network, scenario: Scenario) -> Counters:
    """Keyed "wan.FROM.TO.QUEUE.COUNTER". Fails if the switch has died, which would pass for loss."""
    daemons.require_alive(host, [SWITCH_DAEMON])
    leaves = _leaves(host.output(f"{_TC} -s -j qdisc show", "read the WAN's queues"))
    return {
        f"wan.{hop[0]}.{hop[1]}.{queue.name}.{ours}": leaves.get((queue_device(network, hop), number), {}).get(its, 0)
        for hop in network.hops
        for number, queue in plan_queues(network, scenario, hop).items()
        for ours, its in (("sent", "packets"), ("dropped", "drops"))
    }


def wan_rules(network: Network, scenario: Scenario, found: Readings) -> Iterator[str]:
    for router in network.routers:
        planned = rules.rule_count(network, scenario, router)
        if (count := sum(map(int, re.findall(r"flow_count=(\d+)", found[f"rules {router}"])))) != planned:
            yield f"{router} has {count:,} rules, and should have {planned:,}."


def wan_queues(network: Network, scenario: Scenario, found: Readings) -> Iterator[str]:
    leaves = _leaves(found["queues"])
    for hop in network.hops:
        device = queue_device(network, hop)
        pattern = r"class htb 1:(\w+) .*?rate (\d+)(\w?)bit.*? ceil (\d+)(\w?)bit"
        rates = {
            int(number, 16): (int(rate) * _PREFIXES[prefix], int(ceiling) * _PREFIXES[ceiling_prefix])
            for number, rate, prefix, ceiling, ceiling_prefix in re.findall(pattern, found[f"classes {device}"])
        }
        for number, queue in plan_queues(network, scenario, hop).items():
            pairs = zip(rates.get(number, (0, 0)), (queue.bps, queue.ceiling_bps), strict=True)
            limit = leaves.get((device, number), {}).get("options", {}).get("limit")
            if limit != queue.packets or any(abs(read - wanted) > 0.001 * wanted + 1000 for read, wanted in pairs):
                yield f"The queue “{queue.name}” from {hop[0]} to {hop[1]} lacks its rate or its length."


def wan_probes(network: Network, scenario: Scenario, found: Readings) -> Iterator[str]:
    sessions = dict(re.findall(r"---- (\S+) ----(.*?)(?=----|\Z)", found["probes"], re.DOTALL))
    for hop in network.hops:
        session = sessions.get(link_port(network, hop)[0], "")
        as_planned = f"TX Interval: Approx {scenario.probes_ms}ms" in session and "Local Session State: up" in session
        if not (as_planned if scenario.probes_ms else not session):
            yield f"The probes from {hop[0]} to {hop[1]} are not as planned."


def wan_flow_cache(network: Network, _: Scenario, found: Readings) -> Iterator[str]:
    if ("(limit 0)" in found["cache"]) == network.flow_cache:
        yield f"The flow cache should be {'on' if network.flow_cache else 'off'}."


CHECKS = (wan_rules, wan_queues, wan_probes, wan_flow_cache)


def read_state(host: Host, network: Network) -> dict[str, str]:
    devices = [queue_device(network, hop) for hop in network.hops]
    scripts = {
        **{f"rules {it}": command(host, "ovs-ofctl", "dump-aggregate", bridge(network, it)) for it in network.routers},
        **{f"classes {device}": f"{_TC} class show dev {device}" for device in devices},
        "queues": f"{_TC} -j qdisc show",
        "probes": command(host, "ovs-appctl", "bfd/show"),
        "cache": command(host, "ovs-appctl", "upcall/show"),
        "version": command(host, "ovs-appctl", "version"),
    }
    return host.sections(scripts, "read the WAN")


def take_audit(
    host: Host, machine: Machine, profile: Profile, network: Network, scenario: Scenario, vcpe: Audit | None
) -> Audit:
    """With a vCPE at the edge, the WAN's checks join that one's audit."""
    found = read_state(host, network)
    results = {check.__name__: tuple(check(network, scenario, found)) for check in CHECKS}
    checks = [CheckState(name=name, state="failed" if it else "passed", findings=it) for name, it in results.items()]
    audit = vcpe or Audit(
        node=machine.vars.name,
        profile=profile.name,
        datapath="userspace",
        runtime="namespace",
        local=True,
        router="Open vSwitch",
        knobs=(),
        checks=(),
        host=machine.facts,
        platform=read_platform(host, machine.facts, machine.nics),
        versions={"Open vSwitch": found["version"].split()[-1]},
    )
    return audit.model_copy(update={"checks": (*audit.checks, *checks)})
