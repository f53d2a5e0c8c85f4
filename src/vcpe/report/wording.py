"""Figures in words, the same in every output."""

import contextlib
from collections.abc import Callable, Iterable, Sequence

from vcpe.analysis.ablation import KnobEffect
from vcpe.analysis.cells import Statistics
from vcpe.analysis.comparisons import Comparison, Subject
from vcpe.analysis.summary import Summary
from vcpe.records.run import TrialRecord
from vcpe.spec.campaign import case_name
from vcpe.spec.metrics import HEADLINES, METRICS
from vcpe.spec.plan import Place
from vcpe.spec.topology import parse_topology
from vcpe.spec.wan import graph
from vcpe.text import counted, significant

MISSING = "–"
THIN_MARK, FLOOR_MARK = "*", "†"


def figures(statistics: Statistics | None, *names: str) -> list[str]:
    if statistics is None:
        return [MISSING] * len(names)
    marks = [THIN_MARK * (it in statistics.thin) + FLOOR_MARK * (it in statistics.near_floor) for it in names]
    return [significant(getattr(statistics, name)) + mark for name, mark in zip(names, marks, strict=True)]


def ratio(value: float) -> str:
    return significant(value, 2 if value < 0.95 else 3) if 1e-4 < value < 1e6 else f"{value:.0e}"


def span(values: Sequence[float], show: Callable[[float], str], joint: str = " to ") -> str:
    return joint.join(dict.fromkeys([show(min(values)), show(max(values))]))


def ratio_columns(found: Comparison) -> tuple[str, str, str]:
    """The ratio, its interval and its verdict."""
    interval = MISSING if found.low is None or found.high is None else f"{ratio(found.low)}–{ratio(found.high)}"
    return ratio(found.ratio), interval, ", ".join([found.verdict, *found.labels])


def knob_text(effect: KnobEffect) -> str:
    return effect.knob + " (was not applied)" * (not effect.applied)


def case(of: Place | Subject | TrialRecord) -> str:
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
    """A short form is spelt out. A name that a campaign gave is shown as it is."""
    with contextlib.suppress(ValueError):
        if (short := parse_topology(name)).name == name:
            return counted(short.routers, "router")
    return "the WAN" if name == graph.TOPOLOGY else name


def place_text(of: Place | Subject) -> str:
    return f"{topology_text(of.topology)}, {case(of)}"


def compared_text(metric: str) -> str:
    """A maximum is the largest value seen, and a comparison's sample is the round."""
    return "a typical round's " * METRICS[metric].is_extreme + METRICS[metric].title


def by_prominence(metrics: Iterable[str]) -> list[str]:
    return sorted(set(metrics), key=[*HEADLINES, *METRICS].index)


def delay_text(us: float) -> str:
    return f"{significant(us)} µs"


def cpus_text(cpus: float | None) -> str:
    return MISSING if cpus is None else f"{cpus:.{2 if cpus >= 0.1 else 3}f}"
