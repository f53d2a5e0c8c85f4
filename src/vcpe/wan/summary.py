"""A WAN's part of a run's summary."""

import itertools
from collections.abc import Iterator, Mapping

from vcpe.analysis.answers import gaps
from vcpe.analysis.rounds import Side
from vcpe.model import Model
from vcpe.spec.campaign import Campaign
from vcpe.spec.plan import Key
from vcpe.spec.wan.graph import Wan
from vcpe.text import listed
from vcpe.wan.figures import FlowCell, QueueDrops, flow_cells, queue_drops
from vcpe.wan.studies import Cells, Judged, judge, load_study


class WanSummary(Model):
    flows: tuple[FlowCell, ...]
    drops: tuple[QueueDrops, ...]
    findings: tuple[Judged, ...]


def summarise_wan(campaign: Campaign, wan: Wan, sides: Mapping[Key, Side]) -> WanSummary:
    valid = [found for side in sides.values() if (found := [it for it in side.evidence.attempts if it.valid])]
    flows = [flow for trials in valid for flow in flow_cells(trials)]
    every = [flow for side in sides.values() for flow in flow_cells(side.evidence.attempts)]
    sound = {key[1:] for key, side in sides.items() if not (side.is_busy or any(gaps(side.evidence)))}
    cells = itertools.product(campaign.cases, campaign.profiles)
    unsound = [(profile.name, case.factors) for case, profile in cells if (case.name, profile.name) not in sound]
    findings = load_study(wan.study).findings if wan.study else ()
    return WanSummary(
        flows=tuple(flows),
        drops=tuple(drops for trials in valid for drops in queue_drops(trials)),
        findings=tuple(judge(finding, Cells(flows, every, unsound)) for finding in findings),
    )


def wan_caveats(wan: Wan) -> Iterator[str]:
    yield "One thread of Open vSwitch forwards for all the WAN's routers, so they share its time and its stalls."
    yield "A link has a rate and a queue, but takes no time to carry a frame: delay is forwarding and queueing alone."
    firsts = dict.fromkeys(scenario.flows[0].name for scenario in wan.scenarios)
    yield f"Outside the tables of flows, figures are those of the first flow: {listed(firsts)}."
