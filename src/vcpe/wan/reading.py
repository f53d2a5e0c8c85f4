"""From a campaign file's keys to a Wan, with a scenario for each combination of its factors."""

import dataclasses
import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from vcpe.campaign import values
from vcpe.campaign.document import Node
from vcpe.resources import resource
from vcpe.wan.graph import PLACED, Flow, Hop, Network, Path, Scenario, Wan
from vcpe.wan.names import AUTO, members, milliseconds, optional, setting
from vcpe.wan.placement import Demand, candidates, place_greedily, place_optimally
from vcpe.wan.read_flows import read_flow
from vcpe.wan.read_network import PATHS_MAX, read_classes, read_network, read_paths

SCENARIO_KEYS = ("flows", "classes", "paths", "probes", "placement")
KEYS = ("network", *SCENARIO_KEYS, "factors", "simulate", "study", "assumptions")
SCENARIOS_MAX = 500
STREAMS_MAX, UDP_HOSTS_MAX = 16, 8  # the tester's

Keys = Mapping[str, Node]


def read_wan(keys: Keys) -> Wan:
    network = read_network(keys["network"])
    studies = {path.stem: path.stem for path in resource("benchmarks/published/wan").glob("*.yml")}
    wan = Wan(
        network=network,
        scenarios=tuple(_scenario(factors, own, network) for factors, own in _combinations(keys)),
        simulate=setting(keys, "simulate", values.boolean, False),
        study=optional(keys, "study", values.one_of(studies)),
        assumptions=tuple(" ".join(it.text().split()) for it in keys["assumptions"].items())
        if "assumptions" in keys
        else (),
    )
    udp = [flow for scenario in wan.scenarios for flow in scenario.flows if flow.protocol == "udp"]
    udp_hosts = {host for flow in udp for host in (flow.source, *flow.receivers)}
    for host in sorted(udp_hosts.intersection(wan.tcp_hosts)):
        raise keys["flows"].error(f"give {host} both UDP and TCP. Add a second host to its router, for one of them.")
    if len(udp_hosts) > UDP_HOSTS_MAX:
        raise keys["flows"].error(f"have UDP at {len(udp_hosts)} hosts; the limit is {UDP_HOSTS_MAX}. Share some.")
    for cause in filter(None, map(_not_simulated, wan.scenarios)) if wan.simulate else ():
        raise keys["simulate"].error(f"takes no {cause}. Turn it off, or remove that.")
    return wan


def _not_simulated(scenario: Scenario) -> str | None:
    ways = {(flow.receivers, flow.path) for flow in scenario.flows}
    causes = {
        "TCP": any(flow.protocol == "tcp" for flow in scenario.flows),
        "multicast": any(flow.multicast for flow in scenario.flows),
        "fragments": any(flow.fragments > 1 for flow in scenario.flows),
        "classes or trunks": scenario.classes or any(path.reserve_bps for path in scenario.paths),
        "two ways to one host": len(ways) > len({receivers for receivers, _ in ways}),
    }
    return next((cause for cause, holds in causes.items() if holds), None)


def _merged(base: Node | None, change: Node) -> Node:
    if base is None or not (isinstance(base.value, dict) and isinstance(change.value, dict)):
        return change
    changed = {key: _merged(base.value.get(key), member) for key, member in change.value.items()}
    return dataclasses.replace(base, value=base.value | changed)


def _combinations(keys: Keys) -> Iterator[tuple[dict[str, str], Keys]]:
    factors: dict[str, dict[str, Keys]] = {}
    for factor, node in members(keys.get("factors"), 8).items():
        levels = factors.setdefault(factor, {})
        for level in (item.mapping(("name", *SCENARIO_KEYS), ["name"]) for item in node.items()):
            if levels.setdefault(level["name"].parsed(values.name), level) is not level:
                raise level["name"].error(f"is that of another level of {factor}. Give each its own.")
    if (count := math.prod(map(len, factors.values()))) > SCENARIOS_MAX:
        raise keys["factors"].error(f"combine to {count:,} cases; the limit is {SCENARIOS_MAX}. Split the campaign.")
    for chosen in itertools.product(*(levels.items() for levels in factors.values())):
        own = dict(keys)
        for key, change in (change for _, level in chosen for change in level.items()):
            own[key] = _merged(own.get(key), change)
        yield dict(zip(factors, (label for label, _ in chosen), strict=True)), own


def _scenario(factors: dict[str, str], keys: Keys, network: Network) -> Scenario:
    classes, paths = read_classes(keys.get("classes")), read_paths(keys.get("paths"), network)
    nodes = members(keys["flows"], 32)
    flows = [read_flow(node, network, classes, paths) for node in nodes.values()]
    taken = [path for path in paths.values() if any(flow.path == path.name for flow in flows)]
    placed = _place(keys, nodes, network, flows, _room(keys, network, taken))
    unplaced = [flow.name for flow in flows if flow.path == AUTO and flow.name not in placed]
    flows = [
        flow.model_copy(update={"path": placed[flow.name].name}) if flow.name in placed else flow
        for flow in flows
        if flow.name not in unplaced
    ]
    _check_together(keys["flows"], nodes, flows)
    probes_ms = optional(keys, "probes", milliseconds)
    if probes_ms is not None and not (probes_ms.is_integer() and 1 <= probes_ms <= 1000):
        raise keys["probes"].error("must be whole milliseconds, from 1 ms to 1 s. Change it, or turn it off.")
    return Scenario.model_validate(
        {"factors": factors, "classes": classes, "paths": [*taken, *placed.values()], "flows": flows}
        | {"probes_ms": probes_ms, "unplaced": unplaced}
    )


def _check_together(place: Node, nodes: Keys, flows: Sequence[Flow]) -> None:
    if not flows or flows[0].protocol != "udp":
        raise place.error("must begin with a UDP flow, whose delay the report gives. Put one first.")
    if (streams := sum(len(flow.receivers) for flow in flows if flow.protocol == "udp")) > STREAMS_MAX:
        raise place.error(f"have {streams} UDP receivers in all; the limit is {STREAMS_MAX}. Remove some.")
    # Only the first fragment has a port, so a router can tell such a flow from others by its addresses alone.
    pairs = Counter((flow.source, flow.receivers) for flow in flows if not flow.multicast)
    for flow in (flow for flow in flows if flow.fragments > 1 and pairs[flow.source, flow.receivers] > 1):
        raise nodes[flow.name].error("is sent as fragments, and so needs a pair of hosts to itself. Add a host.")


def _room(keys: Keys, network: Network, paths: Sequence[Path]) -> dict[Hop, float]:
    room = {hop: link.bps for hop, link in network.hops.items()}
    for path, hop in [(each, hop) for each in paths for hop in each.hops]:
        room[hop] -= path.reserve_bps or 0
        if room[hop] < -1:
            raise members(keys["paths"], PATHS_MAX)[path.name].error(
                f"reserves {-room[hop] / 1e6:g} Mbit/s more than is left from {hop[0]} to {hop[1]}. Reserve less."
            )
    return room


def _place(keys: Keys, nodes: Keys, network: Network, flows: Sequence[Flow], room: dict[Hop, float]) -> dict[str, Path]:
    method = setting(
        keys, "placement", values.one_of({"optimal": place_optimally, "greedy": place_greedily}), place_optimally
    )
    demands = []
    for flow in (flow for flow in flows if flow.path == AUTO):
        ends = network.hosts[flow.source], network.hosts[flow.receivers[0]]
        demands.append(Demand(flow.name, *ends, flow.labelled_bps, flow.priority, flow.max_delay_ms))
        try:
            candidates(network, demands[-1], room)
        except ValueError as error:
            raise dataclasses.replace(nodes[flow.name], key="the flow").error(str(error)) from None
    try:
        routes = method(network, demands, room) if demands else {}
    except ValueError as error:
        raise dataclasses.replace(keys["flows"], key="the placement").error(str(error)) from None
    return {flow: Path(name=PLACED + flow, branches=(route,)) for flow, route in routes.items()}
