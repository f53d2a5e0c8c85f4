"""A sweep in words and in a table."""

import itertools
from collections.abc import Iterator, Sequence

from vcpe.analysis.groups import grouped
from vcpe.analysis.summary import Summary
from vcpe.analysis.sweeps import Curve, Sweep, SweptPoint
from vcpe.report.tables import Table
from vcpe.report.wording import MISSING, cpus_text, delay_text, topology_text
from vcpe.spec.metrics import METRICS
from vcpe.text import listed, significant

_CURVES_TOLD = 4


def subject(sweep: Sweep) -> str:
    of_streams = f" of {listed(sweep.streams)}" if sweep.streams else ""
    return METRICS[sweep.metric].title + of_streams + f" {sweep.direction}" * bool(sweep.direction)


def place(sweep: Sweep) -> str:
    return f"{topology_text(sweep.topology)}, {sweep.case}"


def _figure(point: SweptPoint) -> str:
    if point.loses:
        return f"{significant(point.loss_percent, 2)} % lost"
    return MISSING if point.value_us is None else delay_text(point.value_us)


def _line(sweep: Sweep, curve: Curve) -> str:
    first, last = curve.points[0], curve.points[-1]
    if curve.knee:
        knee, after = next(it for it in itertools.pairwise(curve.points) if it[0].level == curve.knee)
        return (
            f"The knee of {curve.name} is at {sweep.axis} {knee.level.text}: its {subject(sweep)} is {_figure(knee)} "
            f"there, and {_figure(after)} at {after.level.text} ({place(sweep)})."
        )
    has_cpus = first.cpus is not None and last.cpus is not None
    cpus = f", and its CPU time from {cpus_text(first.cpus)} to {cpus_text(last.cpus)} CPUs" * has_cpus
    return (
        f"From {sweep.axis} {first.level.text} to {last.level.text}, {curve.name} took its {subject(sweep)} from "
        f"{_figure(first)} to {_figure(last)}{cpus} ({place(sweep)})."
    )


def lines(summary: Summary) -> Iterator[str]:
    """One for each axis and profile: its earliest knee, or else its two ends."""
    every = [(sweep, curve) for sweep in summary.sweeps for curve in sweep.curves]
    for own in list(grouped(every, lambda it: (it[0].axis, it[1].name)).values())[:_CURVES_TOLD]:
        yield _line(*min(own, key=lambda it: (not it[1].knee, it[1].knee and it[1].knee.value)))


def table(sweeps: Sequence[Sweep]) -> Table:
    rows = [
        (
            *(sweep.topology, sweep.case, curve.name, subject(sweep), f"{sweep.axis} {it.level.text}", _figure(it)),
            f"{significant(it.low_us)}–{significant(it.high_us)}" if it.low_us and it.high_us else MISSING,
            MISSING if it.limit_us is None else f"{it.limit_us:,g}",
            cpus_text(it.cpus),
            "knee" * (it.level == curve.knee),
        )
        for sweep in sweeps
        for curve in sweep.curves
        for it in curve.points
    ]
    headers = ("Topology", "Frame", "Profile", "Figure", "Level", "Value", "95 %", "Limit", "CPUs", "")
    return Table(headers, rows, range(5, 9))
