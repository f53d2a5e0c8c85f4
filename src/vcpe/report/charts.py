"""The charts of cells: a panel for each topology, and in it a group of marks for each frame profile."""

import itertools
import textwrap
from collections.abc import Callable, Iterator

from matplotlib.axes import Axes

from vcpe.analysis.cells import Cell, Statistics
from vcpe.analysis.summary import Summary
from vcpe.report.drawing import PANELS_MAX, Charts, finish, new_panel
from vcpe.report.wording import case, topology_text
from vcpe.text import significant

_MARKS_MAX = 32  # in a panel

Shown = Callable[[Cell], Statistics | None]
Mark = Callable[[Axes, Statistics, float, float, str], None]  # at an x position, with a width and a colour


def labelled_bar(axes: Axes, value: float, x: float, width: float, colour: str) -> None:
    bars = axes.bar(x, value, width * 0.92, color=colour)
    axes.bar_label(bars, [significant(value)], fontsize=8, padding=1)


def slot(profile: str, colours: dict[str, str]) -> tuple[float, float]:
    """How far a profile's mark lies from the middle of its group, and its width."""
    width = 0.8 / len(colours)
    return (list(colours).index(profile) - (len(colours) - 1) / 2) * width, width


def _mean(axes: Axes, found: Statistics, x: float, width: float, colour: str) -> None:
    labelled_bar(axes, found.mean, x, width, colour)


def _spread(axes: Axes, found: Statistics, x: float, width: float, colour: str) -> None:
    """A logarithmic scale has no room for a jitter of zero."""
    if found.p50:
        axes.plot([x, x], [found.min or found.p50, found.max], color=colour, marker="_", linewidth=1)
        axes.bar(x, found.p99 - found.p50, width * 0.5, bottom=found.p50, color=colour)
        axes.plot(x, found.mean, "o", color="white", markeredgecolor=colour, markersize=5)


_CHARTS: dict[str, tuple[str, Shown, Mark]] = {
    "mean": ("Mean latency", lambda cell: cell.latency_us, _mean),
    "range": ("Latency range", lambda cell: cell.latency_us, _spread),
    "jitter": ("Jitter", lambda cell: cell.jitter_us and cell.jitter_us.model_copy(update={"min": 0}), _spread),
}


def draw_cells(summary: Summary, colours: dict[str, str]) -> dict[str, Charts]:
    groups = dict(itertools.islice(_groups(summary, max(1, min(6, _MARKS_MAX // len(colours)))), PANELS_MAX))
    return {
        kind: finish({f"{title}, {name}": _panel(cells, colours, shown, mark) for name, cells in groups.items()})
        for kind, (title, shown, mark) in _CHARTS.items()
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


def _panel(cells: list[Cell], colours: dict[str, str], shown: Shown, mark: Mark) -> Axes:
    lines = {
        case(cell): [line for word in (cell.frame, *cell.factors.values()) for line in textwrap.wrap(word, 11)]
        for cell in cells
    }
    axes = new_panel(", ".join(["Frame profile", *cells[0].factors]), mark is _spread, max(map(len, lines.values())))
    for cell in cells:
        if found := shown(cell):
            shift, width = slot(cell.profile, colours)
            mark(axes, found, list(lines).index(case(cell)) + shift, width, colours[cell.profile])
    axes.set_xticks(range(len(lines)), ["\n".join(it) for it in lines.values()], fontsize=8 if len(lines) > 4 else 10)
    axes.set_xlim(-0.6, len(lines) - 0.4)
    return axes
