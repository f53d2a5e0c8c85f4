"""The charts of sweeps: latency, and CPU time, against the levels."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes

from vcpe.analysis.sweeps import Curve, Sweep
from vcpe.report.drawing import Charts, by_panel, colours, finish, new_panel
from vcpe.report.sweeps import place, subject
from vcpe.spec.levels import Level


def curve_colours(sweeps: Sequence[Sweep]) -> dict[str, str]:
    return colours(list(dict.fromkeys(curve.name for sweep in sweeps for curve in sweep.curves)))


def _panel(sweep: Sweep, logarithmic: bool) -> tuple[Axes, Mapping[Level, int]]:
    """Levels stand at equal steps, as they are mostly listed at equal ratios and may begin at zero."""
    levels = list(dict.fromkeys(point.level for curve in sweep.curves for point in curve.points))
    unit = levels[0].unit if len({it.unit for it in levels}) == 1 else ""
    levels.sort(key=lambda it: (it.unit, it.value or 0))
    axes, step = new_panel(", ".join(filter(None, [sweep.axis, unit])), logarithmic), math.ceil(len(levels) / 8)
    labels = [f"{it.value:,.10g}" if unit else it.text for it in levels]
    axes.set_xticks(range(0, len(levels), step), labels[::step], fontsize=8 if len(levels) > 5 else 10)
    axes.set_xlim(-0.4, len(levels) - 0.6)
    return axes, {level: at for at, level in enumerate(levels)}


def _draw_latency(axes: Axes, xs: Mapping[Level, int], curve: Curve, colour: str) -> None:
    timed = [it for it in curve.points if it.value_us]
    axes.plot([xs[it.level] for it in timed], [it.value_us or 0 for it in timed], color=colour, linewidth=1)
    for it in curve.points:
        x = xs[it.level]
        if it.limit_us:
            axes.plot([x - 0.5, x + 0.5], [it.limit_us] * 2, "--", color="black", linewidth=1)
        if it.loses:
            axes.plot(x, 0.97, "x", color=colour, transform=axes.get_xaxis_transform())
        if not it.value_us:
            continue
        axes.plot(x, it.value_us, "o", color=colour, markersize=4, markerfacecolor="white" if it.loses else colour)
        if it.low_us and it.high_us:
            # Three wild rounds must not flatten every curve.
            ends = [max(it.low_us, it.value_us / 10), min(it.high_us, it.value_us * 10)]
            axes.plot([x, x], ends, color=colour, linewidth=1, marker="_")
        if it.level == curve.knee:
            axes.plot(x, it.value_us, "o", color=colour, markersize=12, markerfacecolor="none")
            axes.annotate("knee", (x, it.value_us), (8, -14), textcoords="offset points", color=colour, fontsize=9)


def draw_latencies(sweeps: Sequence[Sweep]) -> Charts:
    panels, tints = {}, curve_colours(sweeps)
    for title, (sweep, *_) in by_panel(sweeps, lambda it: f"By {it.axis}: {subject(it)}, {place(it)}").items():
        panels[title], xs = _panel(sweep, logarithmic=True)
        for curve in sweep.curves:
            _draw_latency(panels[title], xs, curve, tints[curve.name])
    return finish(panels)


def draw_cpus(sweeps: Sequence[Sweep]) -> Charts:
    panels, tints = {}, curve_colours(sweeps)
    metered = [it for it in sweeps if any(point.cpus is not None for curve in it.curves for point in curve.points)]
    for title, (sweep, *_) in by_panel(metered, lambda it: f"By {it.axis}: CPU time, {place(it)}").items():
        axes, xs = _panel(sweep, logarithmic=False)
        for curve in sweep.curves:
            points = [(xs[it.level], it.cpus) for it in curve.points if it.cpus is not None]
            axes.plot([x for x, _ in points], [y for _, y in points], "o-", color=tints[curve.name], markersize=4)
        axes.set_ylim(bottom=0)
        axes.set_ylabel("CPUs")
        panels[title] = axes
    return finish(panels)
