"""The causes of the worst frames, in words and in tables, each with what would remove it."""

import re
from collections.abc import Iterator, Sequence

from vcpe.analysis.causes import SHAPERS_QUEUE, Cause, Explained
from vcpe.analysis.groups import grouped
from vcpe.analysis.summary import Summary
from vcpe.records.trace import SENT_LATE, CauseKind, DelayShare
from vcpe.report.tables import CELL, Table, where
from vcpe.report.wording import MISSING, delay_text
from vcpe.text import printable, significant

_CAUSES_SHOWN, _FRAMES_SHOWN, _PROFILES_TOLD = 6, 5, 3
# The first that matches a cause's name.
_FIXES: dict[CauseKind, dict[str, str]] = {
    "task": {
        "idle$": "polling_idle",
        r"the switch$|r\d+$|CPU \d+/|vhost-": "pinning, with a core for each",
        "": "isolation",
    },
    "interrupt": {
        "local_timer|softirq (TIMER|HRTIMER|SCHED|RCU)|call_function|reschedule|irq_work": "isolation",
        "": "irq_affinity",
    },
    "stopped": {".*, in the kernel$": "No knob: it waited for a disk or a page", "": "No knob: find what stops it"},
    "queue": {SHAPERS_QUEUE: "The shaper's rate or queue, or dscp: EF", "": "datapath: dpdk, and router: dpdk"},
    "tester": {"": "No knob: give the tester a host of its own"},
    "hypervisor": {"": "No knob: use a physical server"},
    "unknown": {
        ".*overwritten": "A shorter interval or duration",
        ".*clocks": "Keep the two hosts' clocks in step",
        "": MISSING,
    },
}


def fix_for(cause: Cause | DelayShare) -> str:
    return next(fix for pattern, fix in _FIXES[cause.kind].items() if re.match(pattern, cause.name))


def cause_text(cause: Cause | DelayShare) -> str:
    interrupt = "the " if cause.name.startswith("softirq ") else "the interrupt "
    before = {"task": "the task " * (not cause.name.startswith("the ")), "interrupt": interrupt}
    after = {"stopped": ", which was stopped"}.get(cause.kind, "" if cause.cpu is None else f" on CPU {cause.cpu}")
    return printable(f"{before.get(cause.kind, '')}{cause.name}{after}")


def _percent(part: Sequence[Cause], whole: Sequence[Cause]) -> str:
    return f"{100 * sum(it.total_us for it in part) / sum(it.total_us for it in whole):.0f} %"


def lines(summary: Summary) -> Iterator[str]:
    if held := [it.worst_us for it in summary.causes if it.name == SENT_LATE]:
        yield f"The tester sent up to {delay_text(max(held))} late, which is no part of the latency."
    timed = (it for it in summary.causes if it.name != SENT_LATE)
    for profile, own in list(grouped(timed, lambda it: it.profile).items())[:_PROFILES_TOLD]:
        if not (known := [it for it in own if it.kind != "unknown"]):
            yield f"The trace shows no cause for the worst frames of {profile}."
            continue
        alike = grouped(known, lambda it: (it.kind, it.name, it.cpu)).values()
        first = max(alike, key=lambda causes: sum(it.total_us for it in causes))
        yield (
            f"The trace explains {_percent(known, own)} of the delay of {profile}'s worst frames. The most, "
            f"{_percent(first, own)}, came from {cause_text(first[0])}: up to "
            f"{delay_text(max(it.worst_us for it in first))} of one frame."
        )


def ranking(summary: Summary) -> Table:
    rows = [
        (
            *(*where(it), it.kind, printable(it.name), MISSING if it.cpu is None else str(it.cpu), f"{it.frames:,}"),
            *(significant(it.worst_us), _percent([it], own), fix_for(it)),
        )
        for own in grouped(summary.causes, lambda it: it.key).values()
        for it in own[:_CAUSES_SHOWN]
    ]
    return Table((*CELL, "Kind", "Cause", "CPU", "Frames", "Worst µs", "Share", "What removes it"), rows, range(5, 9))


def frames(explained: Sequence[Explained]) -> Table:
    rows = [
        (
            *(trial.profile, trial.name, frame.direction, significant(frame.delay_ns / 1000)),
            significant(frame.clock_error_ns / 1000) if frame.clock_error_ns else MISSING,
            "; ".join(f"{significant(it.ns / 1000)}: {cause_text(it)}" for it in frame.shares[:3]),
        )
        for own in grouped(explained, lambda it: it.trial.profile).values()
        for trial, frame in own[:_FRAMES_SHOWN]
    ]
    return Table(("Profile", "Attempt", "Direction", "Delay", "Clock error", "Shared out"), rows, range(3, 5))
