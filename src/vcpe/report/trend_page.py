"""trend.html and trend.json."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from vcpe.history.changes import Values
from vcpe.history.findings import Findings
from vcpe.history.folder import require_own_trend
from vcpe.history.nights import Night
from vcpe.history.trend import Series, Trend, find_trend
from vcpe.report import drawing, trend_tables
from vcpe.report.rendering import render
from vcpe.report.wording import by_prominence, place_text
from vcpe.spec.metrics import METRICS, SYMBOLS, Metric
from vcpe.store.files import write_atomically

_ALWAYS_DRAWN = ("latency_mean", "latency_p99", "latency_max", "loss", "availability", "ndr", "pdr")
_METRICS_DRAWN = 8
_MARKS = (
    ("undecided", "d", "#999"),
    ("gate failed", "^", "#b3261e"),
    ("failed", "x", "#b3261e"),
    ("missing", "|", "#777"),
)


def _days(nights: Sequence[Night]) -> Values:
    """As Matplotlib counts them."""
    return np.array([night.started.timestamp() / 86400 for night in nights])


def _draw_series(axes: Axes, series: Series, colour: str) -> None:
    days = _days(series.nights)
    axes.plot(days, series.values, ".", color=colour, markersize=4, alpha=0.6)
    breaks = np.flatnonzero(np.diff(list(series.eras))) + 1
    levels = np.insert(series.levels, breaks, np.nan)
    axes.plot(np.insert(days, breaks, np.nan), levels, color=colour, drawstyle="steps-post", linewidth=1.5)


def _new_panel(found: Findings, metric: Metric) -> Axes:
    axes = drawing.new_panel("", logarithmic=metric.unit == "us" and not metric.higher_is_better)
    axes.set_ylabel(SYMBOLS[metric.unit])
    locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    days, along = _days(found.nights), axes.get_xaxis_transform()
    axes.set_xlim(days[0] - 1, days[-1] + 1)
    for state, marker, colour in _MARKS:
        if len(marked := days[[night.state == state for night in found.nights]]):
            axes.plot(marked, np.full(len(marked), 0.03), marker, color=colour, markersize=5, transform=along)
    if len(accepted := days[[bool(night.run) and night.run == found.accepted for night in found.nights]]):
        axes.plot(accepted, [0.97], "*", color="black", markersize=8, transform=along)
    if found.splits:
        starts = [split.started.timestamp() / 86400 - 0.5 for split in found.splits]
        axes.vlines(starts, 0, 1, colors="#777", linestyles="dashed", linewidth=1, transform=along)
    return axes


def _drawn_series(trend: Trend) -> list[Series]:
    """Beside a series that has lasted, those of a stray run would only blur it."""
    least = min(3, max((len(series.nights) for series in trend.series), default=0))
    return [series for series in trend.series if len(series.nights) >= least]


def _draw(found: Findings, metric: Metric, own: Sequence[Series], colours: dict[str, str]) -> drawing.Charts:
    panels: dict[str, Axes] = {}
    for name, alike in drawing.by_panel(own, lambda it: f"{place_text(it.subject)}, {it.nights[-1].campaign}").items():
        axes = panels[name] = _new_panel(found, metric)
        for series in alike:
            _draw_series(axes, series, colours[series.subject.profile])
    return drawing.finish(panels)


def _charts(found: Findings, drawn: Sequence[Series], colours: dict[str, str]) -> dict[str, drawing.Charts]:
    """The usual figures unless they never left their ideal, and each that stands for a change."""
    wanted = {*_ALWAYS_DRAWN, *trend_tables.leading_metrics(found)}
    off = {it.subject.metric for it in drawn if (it.values != METRICS[it.subject.metric].ideal).any()}
    with drawing.styled():
        return {
            metric.title: _draw(found, metric, own, colours)
            for metric in map(METRICS.__getitem__, by_prominence(wanted & off)[:_METRICS_DRAWN])
            for own in [[series for series in drawn if series.subject.metric == metric.name]]
        }


def trend_json(trend: Trend) -> Iterator[str]:
    """A series at a time."""
    whens = {it.run: it.model_dump_json(include={"run", "started"})[:-1] for it in trend.findings.nights}
    yield trend.findings.model_dump_json()[:-1] + ',"series":['
    for index, series in enumerate(trend.series):
        is_time = series.subject.unit == "us"
        # Most levels repeat.
        texts = {level: repr(level) for level in set(series.levels.tolist())}
        columns = series.nights, map(repr, series.values.tolist()), map(texts.get, series.levels.tolist()), series.eras
        points = ",".join(
            f'{whens[night.run]},"value":{value},"level":{level},"value_us":{value if is_time else "null"},'
            f'"level_us":{level if is_time else "null"},"era":{era}}}'
            for night, value, level, era in zip(*columns, strict=True)
        )
        head = json.dumps(series.subject.plain() | {"campaign": series.nights[-1].campaign})[:-1]
        yield f'{"," * bool(index)}\n{head},"points":[{points}]}}'
    yield "]}\n"


def write_trend(folder: Path) -> tuple[Trend, Path]:
    require_own_trend(folder)
    trend, page = find_trend(folder), folder.absolute() / "trend.html"
    drawn, found = _drawn_series(trend), trend.findings
    colours = drawing.colours(list(dict.fromkeys(series.subject.profile for series in drawn)))
    write_atomically(folder / "trend.json", trend_json(trend))
    charts = _charts(found, drawn, colours)
    write_atomically(page, render("trend.html.j2", trend=found, tables=trend_tables, charts=charts, colours=colours))
    return trend, page
