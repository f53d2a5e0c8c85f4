"""The charts of cells: a panel for each topology, and in it a group of marks for each frame profile."""

from collections.abc import Callable

from matplotlib.axes import Axes

from vcpe.analysis.cells import Cell, Statistics
from vcpe.analysis.summary import Summary
from vcpe.report.drawing import PANELS_MAX, Chart, finish, new_panel
from vcpe.report.wording import case, significant, topology_text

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
    cells = [cell for cell in summary.cells if cell.latency_us]
    topologies = list(dict.fromkeys(cell.topology for cell in cells))[: PANELS_MAX // 2]
    return {
        kind: finish(
            {
                f"{title}, {topology_text(topology)}": _panel(
                    [cell for cell in cells if cell.topology == topology], colours, mark, kind != "mean"
                )
                for topology in topologies
            }
        )
        for kind, (title, mark) in _CHARTS.items()
    }


def _panel(cells: list[Cell], colours: dict[str, str], mark: Mark, logarithmic: bool) -> Axes:
    every, profiles = list(dict.fromkeys(map(case, cells))), list(colours)
    shown = every[: max(1, min(8, _MARKS_MAX // len(profiles)))]
    label = "Frame profile" + f" (the first {len(shown)} of {len(every)})" * (shown != every)
    axes, width = new_panel(label, logarithmic, 1 + len(cells[0].factors)), 0.8 / len(profiles)
    for cell in (cell for cell in cells if case(cell) in shown):
        x = shown.index(case(cell)) + (profiles.index(cell.profile) - (len(profiles) - 1) / 2) * width
        mark(axes, cell, x, width, colours[cell.profile])
    labels = [name.replace(", ", "\n") for name in shown]
    axes.set_xticks(range(len(shown)), labels, fontsize=7 if cells[0].factors and len(shown) > 3 else 10)
    axes.set_xlim(-0.6, len(shown) - 0.4)
    return axes
