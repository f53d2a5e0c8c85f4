"""A late frame's timeline across the CPUs: as a chart, and for Perfetto."""

import json
from collections.abc import Iterator, Sequence
from typing import get_args

from matplotlib.axes import Axes

from vcpe.analysis.causes import Explained
from vcpe.records.trace import CauseKind, LateFrame, Slice
from vcpe.report.drawing import Charts, by_panel, colours, finish, new_panel
from vcpe.report.wording import delay_text
from vcpe.text import printable

COLOURS = colours([kind for kind in get_args(CauseKind) if kind != "unknown"]) | {"unknown": "#cccccc"}
FRAMES_EXPORTED = 100
_CPUS_DRAWN = 6
_LABEL_WIDTH = 0.014  # of the axis, for one character


def _lanes(frame: LateFrame, most: int | None = None) -> dict[str, list[Slice]]:
    """Where not all CPUs fit, those that it waited for come first."""
    cpus = list(dict.fromkeys(it.cpu or 0 for it in (*frame.waits, *frame.timeline)))[:most]
    return {"It waited for": list(frame.waits)} | {
        f"CPU {cpu}": [it for it in frame.timeline if it.cpu == cpu] for cpu in sorted(cpus)
    }


def _draw(frame: LateFrame) -> Axes:
    axes, lanes, delay_us = new_panel("µs after the frame was sent"), _lanes(frame, _CPUS_DRAWN), frame.delay_ns / 1000
    axes.broken_barh([(0, delay_us)], (-0.4, 0.8), color=COLOURS["unknown"])
    for row, slices in enumerate(lanes.values()):
        for kind, colour in COLOURS.items():
            bars = [(it.at_ns / 1000, it.ns / 1000) for it in slices if it.kind == kind]
            axes.broken_barh(bars, (-row - 0.4, 0.8), facecolor=colour, edgecolor="white", linewidth=0.2)
        for it in (it for it in slices if it.ns > 1.5 * frame.delay_ns * _LABEL_WIDTH * (len(it.name) + 2)):
            middle_us = (it.at_ns + it.ns / 2) / 1000
            axes.text(middle_us, -row, printable(it.name), ha="center", va="center", fontsize=8, color="white")
    for at_us in (0, delay_us):
        axes.axvline(at_us, color="black", linewidth=0.8)
    axes.set_yticks([-row for row in range(len(lanes))], list(lanes), fontsize=8)
    axes.set(xlim=(-delay_us / 4, 1.25 * delay_us), ylim=(0.4 - max(3, len(lanes)), 0.6), ylabel="")
    axes.grid(False)
    return axes


def draw_worst(explained: Sequence[Explained]) -> Charts:
    """Each profile's worst frame that has a timeline."""
    worst = by_panel((it for it in explained if it.frame.timeline or it.frame.waits), lambda it: it.trial.profile)
    return finish(
        {f"{name}: {delay_text(it.frame.delay_ns / 1000)}": _draw(it.frame) for name, (it, *_) in worst.items()}
    )


def _events(number: int, explained: Explained, start_ns: int) -> Iterator[dict[str, object]]:
    trial, frame = explained
    title = f"{delay_text(frame.delay_ns / 1000)}: {trial.profile}, attempt {trial.name}, {frame.direction}"
    flight = Slice(kind="unknown", name=f"frame {frame.sequence}", at_ns=0, ns=frame.delay_ns)
    lanes = {"The frame": [flight]} | _lanes(frame)
    yield {"ph": "M", "name": "process_name", "pid": number, "args": {"name": title}}
    for thread, (lane, slices) in enumerate(lanes.items(), number * 10_000):
        place = {"pid": number, "tid": thread}
        yield {"ph": "M", "name": "thread_name", **place, "args": {"name": lane}}
        for it in slices:
            times = {"ts": (it.at_ns - start_ns) / 1000, "dur": it.ns / 1000}
            yield {"ph": "X", "name": it.name, "cat": it.kind, **place, **times}


def perfetto_json(explained: Sequence[Explained]) -> str:
    """In the Trace Event Format. Each frame is a process, and all are sent at the same moment."""
    shown = explained[:FRAMES_EXPORTED]
    start_ns = min([0, *(it.at_ns for _, frame in shown for it in frame.timeline)])
    events = [event for number, it in enumerate(shown, 1) for event in _events(number, it, start_ns)]
    return json.dumps({"displayTimeUnit": "ns", "traceEvents": events}, separators=(",", ":")) + "\n"
