"""What every chart shares: its style, its colours, and its way into SVG."""

import contextlib
import io
import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from vcpe.analysis.groups import grouped

# Okabe and Ito's palette, which readers with colour blindness can tell apart, and then Tol's.
_COLOURS = (
    *("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
    *("#882255", "#999933", "#332288", "#44AA99", "#888888", "#661100"),
)
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "vcpe",  # the same run gives the same bytes
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "figure.facecolor": "white",
}
PANELS_MAX = 8  # of one kind; the tables hold every cell

T = TypeVar("T")
Charts = dict[str, str]  # the SVG, by title


def colours(profiles: Sequence[str]) -> dict[str, str]:
    return {profile: _COLOURS[slot % len(_COLOURS)] for slot, profile in enumerate(profiles)}


@contextlib.contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # Text stays text in the SVG, so the reader's fonts draw it and not ours.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def by_panel(items: Iterable[T], title: Callable[[T], str]) -> dict[str, list[T]]:
    """What each panel shows, for as many as are drawn."""
    return dict(itertools.islice(grouped(items, title).items(), PANELS_MAX))


def new_panel(xlabel: str, logarithmic: bool = False, tick_lines: int = 1) -> Axes:
    """With fixed margins, because Matplotlib's own layout takes longer than the drawing."""
    below = 0.42 + 0.16 * tick_lines
    figure = Figure(figsize=(5.2, 2.6 + below))
    axes = figure.add_axes((0.175, below / (2.6 + below), 0.78, 2.25 / (2.6 + below)))
    if logarithmic:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.set(xlabel=xlabel, ylabel="µs")
    axes.margins(y=0.1)
    axes.grid(axis="y", color="#e4e4e4")
    return axes


def finish(panels: dict[str, Axes]) -> Charts:
    """By title. They get one scale."""
    limits = [limit for axes in panels.values() for limit in axes.get_ylim()]
    charts = {}
    for title, axes in panels.items():
        axes.set_ylim(min(limits), max(limits))
        if axes.get_yscale() == "log" and max(limits) < 10 * min(limits):
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
        axes.set_title(title, loc="left", fontsize=11, y=1.02)
        figure, out = axes.get_figure(root=True), io.StringIO()
        assert figure is not None
        figure.savefig(out, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
        charts[title] = out.getvalue()
    return charts
