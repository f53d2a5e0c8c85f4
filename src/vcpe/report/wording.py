"""Figures in words, the same in every output."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

from vcpe.analysis.cells import Statistics
from vcpe.analysis.comparisons import Comparison
from vcpe.analysis.summary import Summary
from vcpe.spec.campaign import case_name
from vcpe.spec.metrics import HEADLINES, METRICS
from vcpe.spec.topology import parse_topology
from vcpe.spec.wan import graph
from vcpe.text import counted, significant

MISSING = "–"
THIN_MARK, FLOOR_MARK = "*", "†"


class OfCase(Protocol):
    @property
    def frame(self) -> str: ...
    @property
    def factors(self) -> dict[str, str]: ...


def figure(statistics: Statistics | None, name: str) -> str:
    if statistics is None:
        return MISSING
    return (
        significant(getattr(statistics, name))
        + THIN_MARK * (name in statistics.thin)
        + FLOOR_MARK * (name in statistics.near_floor)
    )


def ratio(value: float) -> str:
    return significant(value, 2 if value < 0.95 else 3) if 1e-4 < value < 1e6 else f"{value:.0e}"


def span(values: Sequence[float], show: Callable[[float], str], joint: str = " to ") -> str:
    return joint.join(dict.fromkeys([show(min(values)), show(max(values))]))


def interval(comparison: Comparison) -> str:
    if comparison.low is None or comparison.high is None:
        return MISSING
    return f"{ratio(comparison.low)}–{ratio(comparison.high)}"


def verdict(comparison: Comparison) -> str:
    return ", ".join([comparison.verdict, *comparison.labels])


def case(of: OfCase) -> str:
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
    return "the WAN" if name == graph.TOPOLOGY else counted(parse_topology(name).routers, "router")


def compared_text(metric: str) -> str:
    """A maximum is the largest value seen, and a comparison's sample is the round."""
    return "a typical round's " * METRICS[metric].is_extreme + METRICS[metric].title


def by_prominence(metrics: Iterable[str]) -> list[str]:
    return sorted(set(metrics), key=[*HEADLINES, *METRICS].index)


def delay_text(us: float) -> str:
    return f"{significant(us)} µs"
