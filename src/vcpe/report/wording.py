"""Figures and findings in words, the same in every output."""

import math
from collections import Counter

from vcpe.analysis.cells import Cell, Statistics
from vcpe.analysis.comparisons import Comparison, Subject
from vcpe.analysis.searches import SearchCell
from vcpe.analysis.summary import Summary
from vcpe.campaign.campaign import case_name
from vcpe.campaign.topology import parse_topology
from vcpe.store.records import TrialRecord
from vcpe.text import counted, listed

MISSING = "–"
THIN_MARK, FLOOR_MARK = "*", "†"


def significant(value: float, digits: int = 3) -> str:
    decimals = digits - 1 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{max(0, decimals)}f}"


def figure(statistics: Statistics | None, name: str) -> str:
    if statistics is None:
        return MISSING
    return (
        significant(getattr(statistics, name))
        + THIN_MARK * (name in statistics.thin)
        + FLOOR_MARK * (name in statistics.near_floor)
    )


def ratio(value: float) -> str:
    return significant(value, 2 if value < 0.95 else 3)


def interval(comparison: Comparison) -> str:
    if comparison.low is None or comparison.high is None:
        return MISSING
    return f"{ratio(comparison.low)}–{ratio(comparison.high)}"


def verdict(comparison: Comparison) -> str:
    return ", ".join([comparison.verdict, *comparison.labels])


def case(of: Cell | SearchCell | Subject | TrialRecord) -> str:
    return case_name(of.frame, of.factors)


def floor_text(summary: Summary) -> str:
    if summary.floor is None:
        return "The tester's floor was not measured."
    mean, p99, most = (significant(getattr(summary.floor.latency_us, name)) for name in ("mean", "p99", "max"))
    return (
        f"The tester's own floor, over {summary.floor.loop}: mean {mean} µs, p99 {p99}, maximum {most}. "
        f"It is not subtracted. {FLOOR_MARK} marks a figure within that p99."
    )


def topology_text(name: str) -> str:
    return counted(parse_topology(name).routers, "router")


def headlines(summary: Summary) -> list[str]:
    """One sentence on mean latency for each candidate and topology."""
    groups: dict[tuple[str, str], list[Comparison]] = {}
    for comparison in summary.comparisons:
        if comparison.metric == "latency_mean":
            groups.setdefault((comparison.candidate, comparison.topology), []).append(comparison)
    return [_headline(group) for group in groups.values()] or ["This run holds no two profiles to compare."]


def _headline(group: list[Comparison]) -> str:
    first = group[0]
    ratios = sorted(comparison.ratio for comparison in group)
    span = " to ".join(dict.fromkeys([ratio(ratios[0]), ratio(ratios[-1])]))
    verdicts = Counter(comparison.verdict for comparison in group).most_common()
    cells = counted(len(group), "case" if first.factors else "frame profile")
    overloaded = sum("overloaded" in comparison.labels for comparison in group)
    return (
        f"With {topology_text(first.topology)}, the mean latency of {first.candidate} was {span} times that of "
        f"{first.reference}: {listed(f'{word} in {count}' for word, count in verdicts)} of "
        f"{cells}{f', with loss in {overloaded}' if overloaded else ''}."
    )
