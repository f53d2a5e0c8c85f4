"""Ratios with their intervals, placed on one logarithmic axis for the page to draw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from vcpe.analysis.comparisons import Comparison
from vcpe.analysis.summary import STREAM, Summary
from vcpe.report.wording import knob_text, place_text, ratio_columns, topology_text
from vcpe.spec.campaign import Campaign, case_name

_ROWS_MAX = 16
_WIDEST = math.log(30)  # one wild interval must not squeeze the rest


@dataclass(frozen=True)
class RatioRow:
    label: str
    ratio: str
    interval: str
    verdict: str
    tone: str
    places: Sequence[float]  # low, the ratio and high, in percent of the axis


@dataclass(frozen=True)
class Plot:
    rows: Sequence[RatioRow]
    one: float  # where a ratio of 1 lies
    left_out: int = 0


def _plot(labelled: Sequence[tuple[str, Comparison]], left_out: int = 0) -> Plot:
    def logs(found: Comparison) -> list[float]:
        middle = math.log(found.ratio)
        ends = [math.log(end) if end else middle for end in (found.low, found.high)]
        return [max(ends[0], middle - _WIDEST), middle, min(ends[1], middle + _WIDEST)]

    every = [-0.1, 0.1, *(log for _, found in labelled for log in logs(found))]

    def place(log: float) -> float:
        return round(4 + 92 * (log - min(every)) / (max(every) - min(every)), 1)

    rows = [RatioRow(label, *ratio_columns(it), it.verdict, [place(log) for log in logs(it)]) for label, it in labelled]
    return Plot(rows, place(0), left_out)


def _label(found: Comparison) -> str:
    if STREAM not in found.factors:
        return place_text(found)
    others = {name: level for name, level in found.factors.items() if name != STREAM}
    return f"{topology_text(found.topology)}, {case_name(found.factors[STREAM], others)}"


def headline_ratios(campaign: Campaign, summary: Summary) -> Plot:
    listed = [profile.name for profile in campaign.profiles if not profile.varies]
    every = summary.stream_comparisons or summary.comparisons
    means = [it for it in every if it.metric == "latency_mean" and it.candidate in listed]
    labelled = [(f"{it.candidate}, " * (len(listed) > 2) + _label(it), it) for it in means]
    return _plot(labelled[:_ROWS_MAX], max(0, len(labelled) - _ROWS_MAX))


def knob_rankings(summary: Summary) -> dict[str, Plot]:
    """For each topology and case. The A/A control comes last, as the size of no effect."""
    groups: dict[str, list[tuple[str, Comparison]]] = {}
    for it in summary.knob_effects:
        groups.setdefault(place_text(it), []).append((f"{it.rank}. {knob_text(it)}", it))
    for found in summary.comparisons:
        if summary.control and (found.candidate, found.metric) == (summary.control.profile, "latency_mean"):
            groups.get(place_text(found), []).append(("nothing (A/A)", found))
    return {title: _plot(group) for title, group in groups.items()}
