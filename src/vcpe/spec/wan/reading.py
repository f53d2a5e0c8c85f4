"""From a campaign file's keys to a Wan, with a scenario for each combination of its factors."""

import dataclasses
import logging
from collections import Counter
from collections.abc import Iterator, Sequence

from vcpe.resources import resource
from vcpe.spec import values
from vcpe.spec.document import Node
from vcpe.spec.options import Option, Section, listed
from vcpe.spec.wan.graph import PLACED, Flow, Hop, Path, Scenario, Wan
from vcpe.spec.wan.names import AUTO, or_off
from vcpe.spec.wan.placement import Demand, Options, RouteFinder, place_greedily, place_optimally
from vcpe.spec.wan.read_factors import FACTORS, SCENARIO, combinations
from vcpe.spec.wan.read_network import NETWORK

STREAMS_MAX, UDP_HOSTS_MAX = 16, 8  # the tester's
_ROUTES_PLACED_QUICKLY = 200
_PLACEMENTS = {"optimal": place_optimally, "greedy": place_greedily}


def _study(text: str) -> str:
    return values.one_of({path.stem: path.stem for path in resource("benchmarks/published/wan").glob("*.yml")})(text)


_SENTENCE = values.scalar(values.ANY_TEXT, lambda text: " ".join(text.split()))
OPTIONS = {
    "network": Option(NETWORK, "The routers, hosts and links.", required=True),
    **SCENARIO,
    "flows": SCENARIO["flows"]._replace(required=True),
    "factors": Option(
        FACTORS,
        "Lists of levels, by name. Every combination is a cell, up to 500. A level has a name, and changes to"
        " flows, paths, classes, probes or placement. A flow that it sets to false is not sent.",
    ),
    "simulate": Option(values.BOOLEAN, "Also run each cell in ns-2."),
    "study": Option(
        or_off(values.scalar(values.ANY_TEXT, _study), offered=False),
        "The name of a shipped study to set the run beside.",
    ),
    "assumptions": Option(listed(_SENTENCE), "Sentences for the report's first screen."),
}


@dataclasses.dataclass(frozen=True)
class _Draft:
    """A scenario before its placement. That can take seconds, so all are read and checked before any is placed."""

    place: Node  # of its flows
    scenario: Scenario
    placement: str
    demands: Options
    room: dict[Hop, float]


def read_wan(keys: Section) -> Wan:
    wan, finder = keys.build(Wan, scenarios=()), RouteFinder(keys["network"])
    drafts = [_draft(factors, own, finder) for factors, own in combinations(keys)]
    wan = wan.model_copy(update={"scenarios": tuple(_scenarios(drafts))})
    udp = [flow for scenario in wan.scenarios for flow in scenario.flows if flow.protocol == "udp"]
    udp_hosts = {host for flow in udp for host in (flow.source, *flow.receivers)}
    for host in sorted(udp_hosts.intersection(wan.tcp_hosts)):
        raise keys.error("flows", f"give {host} both UDP and TCP. Add a second host to its router, for one of them.")
    if len(udp_hosts) > UDP_HOSTS_MAX:
        raise keys.error("flows", f"have UDP at {len(udp_hosts)} hosts; the limit is {UDP_HOSTS_MAX}. Share some.")
    for cause in filter(None, map(_not_simulated, wan.scenarios)) if wan.simulate else ():
        raise keys.error("simulate", f"takes no {cause}. Turn it off, or remove that.")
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


def _draft(factors: dict[str, str], keys: Section, finder: RouteFinder) -> _Draft:
    classes, paths, flows = (tuple((keys[key] or {}).values()) for key in ("classes", "paths", "flows"))
    taken = tuple(path for path in paths if any(flow.path == path.name for flow in flows))
    room, demands, hosts = _room(keys, taken), {}, keys["network"].hosts
    for flow in (flow for flow in flows if flow.path == AUTO):
        ends = hosts[flow.source], hosts[flow.receivers[0]]
        demand = Demand(flow.name, *ends, flow.labelled_bps, flow.priority, flow.max_delay_ms)
        try:
            demands[demand] = finder.candidates(demand, room)
        except ValueError as error:
            raise dataclasses.replace(keys.nodes["flows"].member(flow.name), key="the flow").error(str(error)) from None
    scenario = Scenario(factors=factors, classes=classes, paths=taken, flows=flows, probes_ms=keys["probes"])
    return _Draft(keys.nodes["flows"], scenario, keys["placement"], demands, room)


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
        for flow in draft.scenario.flows
        if flow.name not in unplaced
    )
    _check_together(draft.place, flows)
    paths = (*draft.scenario.paths, *(Path(name=PLACED + flow, branches=(route,)) for flow, route in routes.items()))
    return draft.scenario.model_copy(update={"paths": paths, "flows": flows, "unplaced": unplaced})


def _check_together(place: Node, flows: Sequence[Flow]) -> None:
    if not flows or flows[0].protocol != "udp":
        raise place.error("must begin with a UDP flow, whose delay the report gives. Put one first.")
    if (streams := sum(len(flow.receivers) for flow in flows if flow.protocol == "udp")) > STREAMS_MAX:
        raise place.error(f"have {streams} UDP receivers in all; the limit is {STREAMS_MAX}. Remove some.")
    # Only the first fragment has a port, so a router can tell such a flow from others by its addresses alone.
    pairs = Counter((flow.source, flow.receivers) for flow in flows if not flow.multicast)
    for flow in (flow for flow in flows if flow.fragments > 1 and pairs[flow.source, flow.receivers] > 1):
        node = place.member(flow.name)
        raise node.error("is sent as fragments, and so needs a pair of hosts to itself. Add a host.")


def _room(keys: Section, paths: Sequence[Path]) -> dict[Hop, float]:
    room = {hop: link.bps for hop, link in keys["network"].hops.items()}
    for path, hop in [(each, hop) for each in paths for hop in each.hops]:
        room[hop] -= path.reserve_bps or 0
        if room[hop] < -1:
            excess = f"{-room[hop] / 1e6:g} Mbit/s more than is left from {hop[0]} to {hop[1]}"
            raise keys.nodes["paths"].member(path.name).error(f"reserves {excess}. Reserve less.")
    return room
