"""The report's charts, as SVG."""

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from vcpe.analysis.cells import Cell, Statistics
from vcpe.analysis.summary import Summary
from vcpe.report.wording import case, significant, topology_text

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "vcpe",  # the same run gives the same bytes
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
}

# Draws one cell at an x position, with a width and a colour.
Mark = Callable[[Axes, Cell, float, float, str], None]


@dataclass(frozen=True)
class Chart:
    title: str
    svg: str


def _bar(axes: Axes, statistics: Statistics | None, x: float, width: float, colour: str) -> None:
    if statistics:
        bars = axes.bar(x, statistics.mean, width * 0.92, color=colour)
        axes.bar_label(bars, [significant(statistics.mean)], fontsize=8, padding=1)


def _mean_latency(axes: Axes, cell: Cell, x: float, width: float, colour: str) -> None:
    _bar(axes, cell.latency_us, x, width, colour)


def _mean_jitter(axes: Axes, cell: Cell, x: float, width: float, colour: str) -> None:
    _bar(axes, cell.jitter_us, x, width, colour)


def _latency_range(axes: Axes, cell: Cell, x: float, width: float, colour: str) -> None:
    if latency := cell.latency_us:
        axes.plot([x, x], [latency.min, latency.max], color=colour, marker="_", linewidth=1)
        axes.bar(x, latency.p99 - latency.p50, width * 0.5, bottom=latency.p50, color=colour)
        axes.plot(x, latency.mean, "o", color="white", markeredgecolor=colour, markersize=5)


_CHARTS: dict[str, tuple[str, Mark]] = {
    "mean": ("Mean latency", _mean_latency),
    "range": ("Latency range", _latency_range),
    "jitter": ("Mean jitter", _mean_jitter),
}


def draw_charts(summary: Summary, profiles: list[str]) -> dict[str, list[Chart]]:
    """For each kind of chart, one for each topology. Those of a kind share their scale."""
    cells = [cell for cell in summary.cells if cell.latency_us]
    topologies = list(dict.fromkeys(cell.topology for cell in cells))
    charts: dict[str, list[Chart]] = {}
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # Text stays text in the SVG, so the reader's fonts draw it and not ours.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for kind, (title, mark) in _CHARTS.items():
            panels = {
                f"{title}, {topology_text(topology)}": _panel(
                    [cell for cell in cells if cell.topology == topology], profiles, mark, kind == "range"
                )
                for topology in topologies
            }
            limits = [limit for axes in panels.values() for limit in axes.get_ylim()]
            charts[kind] = [_finish(axes, name, min(limits), max(limits)) for name, axes in panels.items()]
    return charts


def _panel(cells: list[Cell], profiles: list[str], mark: Mark, logarithmic: bool) -> Axes:
    axes = Figure(figsize=(5.2, 3.2), layout="constrained").subplots()
    if logarithmic:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.yaxis.set_minor_formatter(NullFormatter())
    frames = list(dict.fromkeys(case(cell) for cell in cells))
    width = 0.8 / len(profiles)
    for cell in cells:
        slot = profiles.index(cell.profile)
        x = frames.index(case(cell)) + (slot - (len(profiles) - 1) / 2) * width
        mark(axes, cell, x, width, _COLOURS[slot % len(_COLOURS)])
    axes.set_xticks(range(len(frames)), [frame.replace(", ", "\n") for frame in frames])
    axes.set(xlabel="Frame profile", ylabel="µs", xlim=(-0.6, len(frames) - 0.4))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.margins(y=0.1)
    axes.grid(axis="y", color="#e4e4e4")
    return axes


def _finish(axes: Axes, title: str, bottom: float, top: float) -> Chart:
    axes.set_ylim(bottom, top)
    axes.set_title(title, loc="left", fontsize=11)
    figure = axes.get_figure(root=True)
    assert figure is not None
    out = io.StringIO()
    figure.savefig(out, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return Chart(title, out.getvalue())


def legend(profiles: list[str]) -> list[tuple[str, str]]:
    return [(profile, _COLOURS[slot % len(_COLOURS)]) for slot, profile in enumerate(profiles)]
