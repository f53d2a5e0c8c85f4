"""A WAN's part of a run's summary."""

from collections.abc import Iterable, Iterator, Sequence

from vcpe.model import Model
from vcpe.store.records import TrialRecord
from vcpe.text import listed
from vcpe.wan.figures import FlowCell, QueueDrops, flow_cells, queue_drops
from vcpe.wan.graph import Wan
from vcpe.wan.studies import Judged, judge, load_study


class WanSummary(Model):
    flows: tuple[FlowCell, ...]
    drops: tuple[QueueDrops, ...]
    findings: tuple[Judged, ...]


def summarise_wan(wan: Wan, cells: Iterable[Sequence[TrialRecord]]) -> WanSummary:
    """Each cell is its attempts."""
    valid = [found for attempts in cells if (found := [trial for trial in attempts if trial.valid])]
    flows = [flow for trials in valid for flow in flow_cells(trials)]
    return WanSummary(
        flows=tuple(flows),
        drops=tuple(drops for trials in valid for drops in queue_drops(trials)),
        findings=tuple(judge(finding, flows) for finding in (load_study(wan.study).findings if wan.study else ())),
    )


def wan_caveats(wan: Wan) -> Iterator[str]:
    yield "One thread of Open vSwitch forwards for all the WAN's routers, so they share its time and its stalls."
    yield "A link has a rate and a queue, but takes no time to carry a frame: delay is forwarding and queueing alone."
    firsts = dict.fromkeys(scenario.flows[0].name for scenario in wan.scenarios)
    yield f"Outside the tables of flows, figures are those of the first flow: {listed(firsts)}."
