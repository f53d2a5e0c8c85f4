"""Latency against whatever a campaign swept, and each curve's knee. docs/sweeps.md has the rules."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from vcpe.analysis.answers import Check
from vcpe.analysis.cells import Cell
from vcpe.analysis.estimates import ALPHA, Estimate, exp
from vcpe.analysis.groups import grouped
from vcpe.analysis.rounds import Side
from vcpe.model import Model
from vcpe.spec.campaign import Campaign, Case, case_name
from vcpe.spec.gates import Choosing, StreamChoice
from vcpe.spec.levels import Level, levels_text
from vcpe.spec.metrics import METRICS
from vcpe.spec.plan import Key
from vcpe.spec.profiles import Profile
from vcpe.spec.topology import Topology

_USUAL_METRICS = ("latency_p50", "latency_p99")
_STEEPER = 2


class SweptPoint(Model):
    level: Level
    value_us: float | None  # pooled, of the frames that arrived
    low_us: float | None  # these two bound a typical round's
    high_us: float | None
    rounds_us: tuple[float, ...]
    loss_percent: float
    loses: bool  # so many frames that its latency is beyond any limit
    limit_us: float | None
    cpus: float | None


class Curve(Model):
    name: str  # of a profile, less the level
    points: tuple[SweptPoint, ...]
    knee: Level | None


class Sweep(Choosing):
    axis: str
    metric: str
    topology: str  # these two less the level
    case: str
    curves: tuple[Curve, ...]


class _Spot(NamedTuple):
    key: Key
    level: Level
    rest: Key


def is_scale(levels: Sequence[Level]) -> bool:
    return all(it.value is not None for it in levels) and len({it.unit for it in levels}) == 1


def _without(thing: Profile | Topology, axis: str) -> str:
    others = [it for it in thing.swept if it.axis != axis]
    return thing.name if len(others) == len(thing.swept) else f"{thing.family} {levels_text(others)}".rstrip()


def _spots(campaign: Campaign, cells: Mapping[Key, Cell]) -> Iterator[_Spot]:
    profiles, topologies = ({it.name: it for it in things} for things in (campaign.profiles, campaign.topologies))
    cases: dict[str, Case] = {it.name: it for it in campaign.cases}
    for key in cells:
        topology, case, profile = topologies[key[0]], cases[key[1]], profiles[key[2]]
        for level in (*profile.swept, *topology.swept, *case.swept):
            others = case_name(case.frame.name, {name: it for name, it in case.factors.items() if name != level.axis})
            yield _Spot(key, level, (_without(topology, level.axis), others, _without(profile, level.axis)))


def _subjects(campaign: Campaign) -> list[tuple[str, StreamChoice]]:
    """The times that the SLA limits, or else the usual ones."""
    gated = [(it.metric, it.choice) for it in campaign.gates if it.kind == "max" and METRICS[it.metric].unit == "us"]
    choices = [StreamChoice(streams=(it.name,)) for it in campaign.streams] or [StreamChoice()]
    return list(dict.fromkeys(gated)) or [(metric, choice) for choice in choices for metric in _USUAL_METRICS]


def _point(level: Level, side: Side, cell: Cell, metric: str, limit_us: float | None) -> SweptPoint:
    streams, rounds = side.evidence.streams, side.values(METRICS[metric])
    interval = Estimate.paired([math.log(abs(it)) for it in rounds]).interval if rounds else None
    low, high = map(exp, interval or (None, None))
    return SweptPoint(
        level=level,
        value_us=METRICS[metric].worst(it.times_us.get(metric) for it in streams),
        low_us=low,
        high_us=high,
        rounds_us=rounds,
        loss_percent=max((it.loss_percent for it in streams), default=0),
        loses=side.evidence.lost_heavily,
        limit_us=limit_us,
        cpus=cell.usage and cell.usage.cpus,
    )


def find_knee(points: Sequence[SweptPoint]) -> Level | None:
    """The last level of the flat stretch. The rounds' median keeps one stall from making a knee, or hiding one."""
    known = [it for it in points if it.loses or it.rounds_us]
    if not is_scale([it.level for it in known]):
        return None
    xs = [it.level.value or 0 for it in known]
    ys = [math.inf if it.loses else statistics.median(it.rounds_us) for it in known]
    for at in range(1, len(known) - 1):
        before, after = known[at], known[at + 1]
        if math.isinf(max(ys[: at + 1])) or min(ys[at + 1 :]) < _STEEPER * ys[at]:
            continue
        slope_before, slope_after = (ys[at] - ys[0]) / (xs[at] - xs[0]), (ys[at + 1] - ys[at]) / (xs[at + 1] - xs[at])
        logs = ([math.log(it) for it in point.rounds_us] for point in (before, after))
        if after.loses or (slope_after >= _STEEPER * slope_before and Estimate.unpaired(*logs).p_above(0) <= ALPHA):
            return before.level
    return None


def find_sweeps(
    campaign: Campaign, sides: Mapping[Key, Side], cells: Mapping[Key, Cell], checks: Sequence[Check]
) -> Iterator[Sweep]:
    limits = grouped((it for it in checks if it.kind == "max"), lambda it: (it.key, it.metric, it.choice))

    def curve(name: str, spots: Sequence[_Spot], metric: str, choice: StreamChoice) -> Curve:
        if is_scale([it.level for it in spots]):
            spots = sorted(spots, key=lambda it: it.level.value or 0)
        points = [
            _point(level, sides[key].of_only(choice), cells[key], metric, min((it.limit for it in own), default=None))
            for key, level, _ in spots
            for own in [limits.get((key, metric, choice), ())]
        ]
        return Curve(name=name, points=tuple(points), knee=find_knee(points))

    for (axis, topology, case), spots in grouped(
        _spots(campaign, cells), lambda it: (it.level.axis, *it.rest[:2])
    ).items():
        lines = {name: own for name, own in grouped(spots, lambda it: it.rest[2]).items() if len(own) > 1}
        for metric, choice in _subjects(campaign) if lines else ():
            curves = tuple(curve(name, own, metric, choice) for name, own in lines.items())
            place = {"axis": axis, "metric": metric, "topology": topology, "case": case}
            yield Sweep(**place, direction=choice.direction, streams=choice.streams, curves=curves)
