"""From a campaign file's keys to a Wan, with a scenario for each combination of its factors."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from vcpe.resources import resource
from vcpe.spec import values
from vcpe.spec.document import Keys, Node, setting
from vcpe.spec.wan.graph import PLACED, Flow, Hop, Network, Path, Scenario, TrafficClass, Wan
from vcpe.spec.wan.names import AUTO, members, milliseconds, optional
from vcpe.spec.wan.placement import Demand, Options, RouteFinder, place_greedily, place_optimally
from vcpe.spec.wan.read_factors import SCENARIO_KEYS, combinations
from vcpe.spec.wan.read_flows import read_flow
from vcpe.spec.wan.read_network import PATHS_MAX, read_classes, read_network, read_paths

KEYS = ("network", *SCENARIO_KEYS, "factors", "simulate", "study", "assumptions")
STREAMS_MAX, UDP_HOSTS_MAX = 16, 8  # the tester's
_FLOWS_MAX = 32
_ROUTES_PLACED_QUICKLY = 200
_PLACEMENTS = {"optimal": place_optimally, "greedy": place_greedily}


@dataclasses.dataclass(frozen=True)
class _Draft:
    """A scenario before its placement. That can take seconds, so all are read and checked before any is placed."""

    factors: dict[str, str]
    place: Node  # of its flows
    classes: tuple[TrafficClass, ...]
    paths: list[Path]
    flows: list[Flow]
    probes_ms: int | None
    placement: str
    demands: Options
    room: dict[Hop, float]


def read_wan(keys: Keys) -> Wan:
    network = read_network(keys["network"])
    studies = {path.stem: path.stem for path in resource("benchmarks/published/wan").glob("*.yml")}
    simulate = setting(keys, "simulate", values.boolean, False)
    study = optional(keys, "study", values.one_of(studies))
    sentences = keys["assumptions"].items() if "assumptions" in keys else []
    assumptions = tuple(" ".join(it.text().split()) for it in sentences)
    finder = RouteFinder(network)
    drafts = [_draft(factors, own, network, finder) for factors, own in combinations(keys)]
    scenarios = tuple(_scenarios(drafts))
    wan = Wan(network=network, scenarios=scenarios, simulate=simulate, study=study, assumptions=assumptions)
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


def _draft(factors: dict[str, str], keys: Keys, network: Network, finder: RouteFinder) -> _Draft:
    classes, paths = read_classes(keys.get("classes")), read_paths(keys.get("paths"), network)
    nodes = members(keys["flows"], _FLOWS_MAX)
    flows = [read_flow(node, network, classes, paths) for node in nodes.values()]
    taken = [path for path in paths.values() if any(flow.path == path.name for flow in flows)]
    room, demands = _room(keys, network, taken), {}
    for flow in (flow for flow in flows if flow.path == AUTO):
        ends = network.hosts[flow.source], network.hosts[flow.receivers[0]]
        demand = Demand(flow.name, *ends, flow.labelled_bps, flow.priority, flow.max_delay_ms)
        try:
            demands[demand] = finder.candidates(demand, room)
        except ValueError as error:
            raise dataclasses.replace(nodes[flow.name], key="the flow").error(str(error)) from None
    probes_ms = optional(keys, "probes", _probe_period_ms)
    placement = setting(keys, "placement", values.one_of({word: word for word in _PLACEMENTS}), "optimal")
    return _Draft(factors, keys["flows"], classes, taken, flows, probes_ms, placement, demands, room)


def _probe_period_ms(text: str) -> int:
    if not ((period_ms := milliseconds(text)).is_integer() and 1 <= period_ms <= 1000):
        raise ValueError("must be whole milliseconds, from 1 ms to 1 s. Change it, or turn it off.")
    return int(period_ms)


def _scenarios(drafts: Sequence[_Draft]) -> Iterator[Scenario]:
    routes = [len(it) for draft in drafts if draft.placement == "optimal" for it in draft.demands.values()]
    for number, draft in enumerate(drafts, 1):
        if sum(routes) > _ROUTES_PLACED_QUICKLY:
            logging.getLogger(__name__).info("Placing the flows of case %d of %d.", number, len(drafts))
        yield _scenario(draft)


def _scenario(draft: _Draft) -> Scenario:
    try:
        routes = _PLACEMENTS[draft.placement](draft.demands, draft.room) if draft.demands else {}
    except ValueError as error:
        raise dataclasses.replace(draft.place, key="the placement").error(str(error)) from None
    unplaced = tuple(demand.name for demand in draft.demands if demand.name not in routes)
    flows = tuple(
        flow.model_copy(update={"path": PLACED + flow.name}) if flow.name in routes else flow
        for flow in draft.flows
        if flow.name not in unplaced
    )
    _check_together(draft.place, flows)
    return Scenario(
        factors=draft.factors,
        classes=draft.classes,
        paths=(*draft.paths, *(Path(name=PLACED + flow, branches=(route,)) for flow, route in routes.items())),
        flows=flows,
        probes_ms=draft.probes_ms,
        unplaced=unplaced,
    )


def _check_together(place: Node, flows: Sequence[Flow]) -> None:
    if not flows or flows[0].protocol != "udp":
        raise place.error("must begin with a UDP flow, whose delay the report gives. Put one first.")
    if (streams := sum(len(flow.receivers) for flow in flows if flow.protocol == "udp")) > STREAMS_MAX:
        raise place.error(f"have {streams} UDP receivers in all; the limit is {STREAMS_MAX}. Remove some.")
    # Only the first fragment has a port, so a router can tell such a flow from others by its addresses alone.
    pairs = Counter((flow.source, flow.receivers) for flow in flows if not flow.multicast)
    for flow in (flow for flow in flows if flow.fragments > 1 and pairs[flow.source, flow.receivers] > 1):
        node = members(place, _FLOWS_MAX)[flow.name]
        raise node.error("is sent as fragments, and so needs a pair of hosts to itself. Add a host.")


def _room(keys: Keys, network: Network, paths: Sequence[Path]) -> dict[Hop, float]:
    room = {hop: link.bps for hop, link in network.hops.items()}
    for path, hop in [(each, hop) for each in paths for hop in each.hops]:
        room[hop] -= path.reserve_bps or 0
        if room[hop] < -1:
            raise members(keys["paths"], PATHS_MAX)[path.name].error(
                f"reserves {-room[hop] / 1e6:g} Mbit/s more than is left from {hop[0]} to {hop[1]}. Reserve less."
            )
    return room
