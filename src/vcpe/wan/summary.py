"""A WAN's part of a run's summary, and the report that shows it."""

import itertools
from collections.abc import Mapping

from vcpe.analysis.answers import gaps
from vcpe.analysis.rounds import Side
from vcpe.analysis.summary import find_sides, summarise
from vcpe.records.wan import WanSummary
from vcpe.report.contents import Report
from vcpe.report.sla import Line
from vcpe.report.verdicts import first_screen
from vcpe.spec.campaign import Campaign
from vcpe.spec.plan import Key
from vcpe.spec.wan.graph import Wan
from vcpe.store.folder import Run
from vcpe.text import listed
from vcpe.wan import tables
from vcpe.wan.figures import flow_cells, queue_drops
from vcpe.wan.studies import Cells, judge, load_study


def _summarise(campaign: Campaign, wan: Wan, sides: Mapping[Key, Side]) -> WanSummary:
    valid = [found for side in sides.values() if (found := [it for it in side.evidence.attempts if it.valid])]
    flows = [flow for trials in valid for flow in flow_cells(trials)]
    every = [flow for side in sides.values() for flow in flow_cells(side.evidence.attempts)]
    sound = {key[1:] for key, side in sides.items() if not (side.is_busy or any(gaps(side.evidence)))}
    cells = itertools.product(campaign.cases, campaign.profiles)
    unsound = [(profile.name, case.factors) for case, profile in cells if (case.name, profile.name) not in sound]
    return WanSummary(
        flows=tuple(flows),
        drops=tuple(drops for trials in valid for drops in queue_drops(trials)),
        findings=tuple(judge(finding, Cells(flows, every, unsound)) for finding in load_study(wan.study).findings),
    )


def wan_report(run: Run, wan: Wan) -> Report:
    sides, firsts = find_sides(run), dict.fromkeys(scenario.flows[0].name for scenario in wan.scenarios)
    limits = [
        "One thread of Open vSwitch forwards for all the WAN's routers, so they share its time and its stalls.",
        "A link has a rate and a queue, but takes no time to carry a frame: delay is forwarding and queueing alone.",
        f"Outside the tables of flows, figures are those of the first flow: {listed(firsts)}.",
    ]
    own = _summarise(run.record.campaign, wan, sides)
    summary = summarise(run, sides, limits, overloads=True).model_copy(update={"wan": own})
    note = "Means of the rounds; in brackets, a standard deviation."
    return Report(
        run,
        summary,
        [Line(tables.headline(own)), *first_screen(run, summary, overloads=True)],
        overview=[(tables.flows(wan, own), note), (tables.findings(own), "")],
        assumptions=wan.assumptions,
        template="wan",
        names={"wan": wan, "wan_tables": tables, "wan_study": load_study(wan.study)},
    )
