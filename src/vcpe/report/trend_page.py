"""trend.html and trend.json."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num

from vcpe.analysis.environment import Difference
from vcpe.history.folder import require_own_trend
from vcpe.history.trend import METRICS, Series, Trend, find_trend
from vcpe.report import drawing
from vcpe.report.rendering import render
from vcpe.report.tables import CELL, Table
from vcpe.report.wording import MISSING, case, topology_text
from vcpe.store.files import write_atomically
from vcpe.text import counted, listed, significant

_NAMES = {"latency_mean": "Mean latency", "latency_p99": "99th percentile", "jitter_mean": "Mean jitter"}
_DIFFERENCES_SHOWN = 6


def _differences_text(found: Sequence[Difference]) -> str:
    lines = [f"{it.name}: {it.before or MISSING} → {it.after or MISSING}" for it in found[:_DIFFERENCES_SHOWN]]
    return "; ".join(lines + [f"{len(found) - len(lines)} more"] * (len(found) > len(lines))) or "nothing"


def headline(trend: Trend) -> str:
    states = Counter(night.state for night in trend.nights)
    verdicts = Counter(change.verdict for change in trend.changes)
    changes = listed(f"{count:,} for the {word}" for word, count in verdicts.items()) if verdicts else "none"
    nights = listed(f"{count:,} {state}" for state, count in states.most_common())
    return f"{counted(len(trend.nights), 'night')}: {nights}. The newest: {trend.nights[-1].state}. Changes: {changes}."


def changes(trend: Trend) -> Table:
    rows = [
        (
            *(f"{it.started:%Y-%m-%d}", it.topology, case(it), it.profile, it.metric.replace("_", " ")),
            *(significant(it.before_us), significant(it.after_us), f"{it.after_us / it.before_us - 1:+.0%}"),
            it.verdict + ", one night so far" * (it.nights == 1),
            _differences_text(it.differences),
        )
        for it in trend.changes
    ]
    headers = ("Night", *CELL, "Metric", "Before", "After", "Change", "Verdict", "Changed that night")
    return Table(headers, rows, range(5, 8))


def splits(trend: Trend) -> Table:
    rows = [(f"{it.started:%Y-%m-%d}", _differences_text(it.differences)) for it in reversed(trend.splits)]
    return Table(("Night", "A new series begins, because this changed"), rows)


def troubles(trend: Trend) -> Table:
    rows = [
        (f"{night.started:%Y-%m-%d}", night.state, night.run or MISSING, night.reason or "")
        for night in reversed(trend.nights)
        if night.state != "passed"
    ]
    return Table(("Night", "State", "Run", "Why"), rows)


def _draw_series(axes: Axes, series: Series, colour: str) -> None:
    days = date2num([point.started for point in series.points])  # type: ignore[no-untyped-call]
    axes.plot(days, [point.value_us for point in series.points], ".", color=colour, markersize=4, alpha=0.6)
    breaks = np.flatnonzero(np.diff([point.era for point in series.points])) + 1
    levels = np.insert([point.level_us for point in series.points], breaks, np.nan)
    axes.plot(np.insert(days, breaks, np.nan), levels, color=colour, drawstyle="steps-post", linewidth=1.5)


def _new_panel(trend: Trend) -> Axes:
    axes = drawing.new_panel("", logarithmic=True)
    locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    days = date2num([night.started for night in trend.nights])  # type: ignore[no-untyped-call]
    axes.set_xlim(days[0] - 1, days[-1] + 1)
    along = axes.get_xaxis_transform()
    for state, marker, colour in (
        ("undecided", "d", "#999999"),
        ("gate failed", "^", "#b3261e"),
        ("failed", "x", "#b3261e"),
        ("missing", "|", "#777"),
    ):
        marked = days[[night.state == state for night in trend.nights]]
        axes.plot(marked, np.full(len(marked), 0.03), marker, color=colour, markersize=5, transform=along)
    if trend.splits:
        starts = date2num([split.started for split in trend.splits])  # type: ignore[no-untyped-call]
        axes.vlines(starts - 0.5, 0, 1, colors="#777", linestyles="dashed", linewidth=1, transform=along)
    return axes


def _draw(trend: Trend, metric: str, colours: dict[str, str]) -> list[drawing.Chart]:
    panels: dict[str, Axes] = {}
    own = [series for series in trend.series if series.metric == metric]
    groups = drawing.by_panel(own, lambda it: f"{_NAMES[metric]}, {topology_text(it.topology)}, {case(it)}")
    for title, alike in groups.items():
        axes = panels[title] = _new_panel(trend)
        for series in alike:
            _draw_series(axes, series, colours[series.profile])
    return drawing.finish(panels)


def write_trend(folder: Path) -> tuple[Trend, Path]:
    require_own_trend(folder)
    trend, page = find_trend(folder), folder.absolute() / "trend.html"
    colours = drawing.colours(list(dict.fromkeys(series.profile for series in trend.series)))
    with drawing.styled():
        charts = {_NAMES[metric]: _draw(trend, metric, colours) for metric in METRICS}
    listings = {"changes": changes(trend), "splits": splits(trend), "troubles": troubles(trend)}
    write_atomically(folder / "trend.json", trend.model_dump_json() + "\n")
    write_atomically(
        page, render("trend.html.j2", trend=trend, headline=headline(trend), charts=charts, colours=colours, **listings)
    )
    return trend, page
