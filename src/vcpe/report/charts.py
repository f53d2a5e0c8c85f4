"""The charts of cells: a panel for each topology, and in it a group of marks for each frame profile."""

import itertools
import textwrap
from collections.abc import Callable, Iterator

from matplotlib.axes import Axes

from vcpe.analysis.cells import Cell, Statistics
from vcpe.analysis.summary import Summary
from vcpe.report.drawing import PANELS_MAX, Chart, finish, new_panel
from vcpe.report.wording import case, topology_text
from vcpe.text import significant

_MARKS_MAX = 32  # in a panel

# Draws one cell at an x position, with a width and a colour.
Mark = Callable[[Axes, Cell, float, float, str], None]


def labelled_bar(axes: Axes, value: float, x: float, width: float, colour: str) -> None:
    bars = axes.bar(x, value, width * 0.92, color=colour)
    axes.bar_label(bars, [significant(value)], fontsize=8, padding=1)


def _mean_latency(axes: Axes, cell: Cell, x: float, width: float, colour: str) -> None:
    if cell.latency_us:
        labelled_bar(axes, cell.latency_us.mean, x, width, colour)


def _spread(axes: Axes, found: Statistics | None, x: float, width: float, colour: str) -> None:
    """A logarithmic scale has no room for a jitter of zero."""
    if found and found.p50:
        axes.plot([x, x], [found.min or found.p50, found.max], color=colour, marker="_", linewidth=1)
        axes.bar(x, found.p99 - found.p50, width * 0.5, bottom=found.p50, color=colour)
        axes.plot(x, found.mean, "o", color="white", markeredgecolor=colour, markersize=5)


def _latency_range(axes: Axes, cell: Cell, x: float, width: float, colour: str) -> None:
    _spread(axes, cell.latency_us, x, width, colour)


def _jitter_range(axes: Axes, cell: Cell, x: float, width: float, colour: str) -> None:
    _spread(axes, cell.jitter_us and cell.jitter_us.model_copy(update={"min": 0}), x, width, colour)


_CHARTS: dict[str, tuple[str, Mark]] = {
    "mean": ("Mean latency", _mean_latency),
    "range": ("Latency range", _latency_range),
    "jitter": ("Jitter", _jitter_range),
}


def draw_cells(summary: Summary, colours: dict[str, str]) -> dict[str, list[Chart]]:
    groups = dict(itertools.islice(_groups(summary, max(1, min(6, _MARKS_MAX // len(colours)))), PANELS_MAX))
    return {
        kind: finish(
            {f"{title}, {name}": _panel(cells, colours, mark, kind != "mean") for name, cells in groups.items()}
        )
        for kind, (title, mark) in _CHARTS.items()
    }


def _groups(summary: Summary, most: int) -> Iterator[tuple[str, list[Cell]]]:
    """A panel's name and its cells. A topology with more cases than fit gets several."""
    measured = [cell for cell in summary.cells if cell.latency_us]
    for topology, cells in itertools.groupby(measured, lambda cell: cell.topology):
        cases = [list(alike) for _, alike in itertools.groupby(cells, case)]
        starts = range(0, len(cases), most)
        for number, start in enumerate(starts, 1):
            part = f" ({number} of {len(starts)})" * (len(starts) > 1)
            yield topology_text(topology) + part, [cell for alike in cases[start : start + most] for cell in alike]


def _panel(cells: list[Cell], colours: dict[str, str], mark: Mark, logarithmic: bool) -> Axes:
    lines = {
        case(cell): [line for word in (cell.frame, *cell.factors.values()) for line in textwrap.wrap(word, 11)]
        for cell in cells
    }
    shown, profiles, width = list(lines), list(colours), 0.8 / len(colours)
    axes = new_panel(", ".join(["Frame profile", *cells[0].factors]), logarithmic, max(map(len, lines.values())))
    for cell in cells:
        x = shown.index(case(cell)) + (profiles.index(cell.profile) - (len(profiles) - 1) / 2) * width
        mark(axes, cell, x, width, colours[cell.profile])
    axes.set_xticks(range(len(shown)), ["\n".join(it) for it in lines.values()], fontsize=8 if len(shown) > 4 else 10)
    axes.set_xlim(-0.6, len(shown) - 0.4)
    return axes
