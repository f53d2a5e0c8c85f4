"""What held each CPU at each moment, from its events."""

import bisect
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from vcpe.measure.tracing.pages import Event
from vcpe.records.trace import CauseKind

IDLE, RECEIVING = "idle", "the kernel's receive queue"
_SOFTIRQS = ("HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER", "RCU")
_BACKLOG = "(no_device)"  # the queue of frames that a veth, a tap or another CPU has handed over
_SHORTEST_STEAL_NS = 50_000  # less may be the time that an interrupt takes to arrive


class Span(NamedTuple):
    began_ns: int
    ended_ns: int
    cpu: int
    kind: CauseKind
    name: str
    tid: int  # of the task that ran, or that was interrupted
    play_ns: int = 0  # by how much earlier it may have been


def task_names(events: Sequence[Event]) -> dict[int, str]:
    """And each IRQ's, by its number negated, since the name of its thread is cut short."""
    names: dict[int, str] = {}
    for fields in (event.fields for event in events if event.name.startswith("sched_")):
        names |= {fields[f"{it}pid"]: fields[f"{it}comm"] for it in ("", "prev_", "next_") if f"{it}pid" in fields}
    irqs = {-it.fields["irq"]: it.fields["name"] for it in events if "irq" in it.fields and "name" in it.fields}
    return names | irqs | {0: IDLE}


class _Cpu:
    """Follows one CPU's task, and the interrupts above it."""

    def __init__(self, names: Mapping[int, str]) -> None:
        self._names = names
        self._hard: list[str] = []
        self._soft: dict[int, tuple[CauseKind, str]] = {}  # by task, since a real-time kernel preempts a softirq

    def holder(self, tid: int) -> tuple[CauseKind, str]:
        name = self._names.get(tid, f"task {tid}")
        if self._hard:
            return "interrupt", self._hard[-1]
        if tid in self._soft:
            return self._soft[tid]
        if threaded := re.fullmatch(r"irq/(\d+)-(.*)", name):
            return "interrupt", self._names.get(-int(threaded[1]), threaded[2])
        return "task", name

    def follow(self, event: Event, polled: str | None) -> None:
        what, _, end = event.name.rpartition("_")
        tid = event.fields["common_pid"]
        if what == "softirq" and end == "entry":
            vector = event.fields["vec"]
            self._soft[tid] = _softirq(_SOFTIRQS[vector] if vector < len(_SOFTIRQS) else str(vector), polled)
        elif what == "softirq":
            self._soft.pop(tid, None)
        elif event.name == "napi_poll" and polled and tid in self._soft:
            self._soft[tid] = _softirq("NET_RX", polled)
        elif end == "entry" and what != "hrtimer_expire":
            self._hard.append(event.fields.get("name", what))
        elif end == "exit":
            del self._hard[-1:]


def _softirq(name: str, polled: str | None) -> tuple[CauseKind, str]:
    if name != "NET_RX":
        return "interrupt", f"softirq {name}"
    return ("queue", RECEIVING) if polled in (None, _BACKLOG) else ("interrupt", f"softirq {name} of {polled}")


def _polled(events: Sequence[Event]) -> list[str | None]:
    """For each event, the device that its task's softirq polls next. The kernel names it only afterwards."""
    found: list[str | None] = []
    ahead: dict[int, str] = {}
    for event in reversed(events):
        tid = event.fields["common_pid"]
        found.append(ahead.get(tid))
        if event.name == "napi_poll":
            ahead[tid] = event.fields["dev_name"]
        elif event.name.startswith("softirq"):
            ahead.pop(tid, None)
    return found[::-1]


def _gaps(events: Sequence[Event], names: Mapping[int, str], ended_ns: int) -> Iterator[Span]:
    """One from each event to the next."""
    cpu, ends_ns = _Cpu(names), (*(it.ns for it in events[1:]), max(ended_ns, events[-1].ns))
    for event, next_ns, polled in zip(events, ends_ns, _polled(events), strict=True):
        cpu.follow(event, polled)
        tid = event.fields["next_pid" if event.name == "sched_switch" else "common_pid"]
        yield Span(event.ns, next_ns, event.cpu, *cpu.holder(tid), tid)


def _length(span: Span) -> int:
    return span.ended_ns - span.began_ns


def _overdue(events: Sequence[Event], gaps: Sequence[Span]) -> dict[int, int]:
    """By gap: for how long a timer was due and the CPU took no interrupt. One in a handler cannot."""
    due_ns: dict[int, int] = {}
    found: dict[int, int] = {}
    for at, event in enumerate(events):
        if event.name == "hrtimer_start":
            due_ns[event.fields["hrtimer"]] = event.fields["expires"]
        elif event.name == "hrtimer_expire_entry" and gaps[at].name == "local_timer":
            due = due_ns.pop(event.fields["hrtimer"], event.ns)
            for before in range(bisect.bisect_right(gaps, due, hi=at, key=lambda it: it.ended_ns), at):
                if (gap := gaps[before]).kind != "interrupt":
                    found[before] = max(found.get(before, 0), gap.ended_ns - max(due, gap.began_ns))
    return found


class Charges:
    """The run time that the scheduler gave each task, on whichever CPU it worked that out. It leaves steal out."""

    def __init__(self, events: Sequence[Event], began_ns: int, ended_ns: int) -> None:
        """The events are in their order, and none between those two times is missing."""
        self._whole = range(began_ns, ended_ns + 1)
        self._sums: dict[int, list[tuple[int, int]]] = {}
        for event in (it for it in events if it.name == "sched_stat_runtime"):
            sums = self._sums.setdefault(event.fields["pid"], [(began_ns - 1, 0)])
            sums += [(event.ns, sums[-1][1] + event.fields["runtime"])] * (event.ns in self._whole)

    def between(self, tid: int, began_ns: int, ended_ns: int) -> int | None:
        if began_ns not in self._whole or ended_ns not in self._whole:
            return None
        sums = self._sums[tid]
        before, after = (sums[bisect.bisect(sums, ns, key=lambda it: it[0]) - 1][1] for ns in (began_ns, ended_ns))
        return after - before


def _uncharged(events: Sequence[Event], gaps: Sequence[Span], charges: Charges) -> dict[int, int]:
    """By gap: the time for which a task held the CPU and was not charged."""
    found, since = {}, None
    for at, event in enumerate(events):
        tid = event.fields["common_pid"]
        is_charge = event.name == "sched_stat_runtime" and event.fields["pid"] == tid
        if is_charge and since is not None and (ran_ns := charges.between(tid, events[since].ns, event.ns)) is not None:
            longest = max(range(since, at), key=lambda it: _length(gaps[it]))
            # Some kernels leave interrupts out too.
            interrupts = sum(_length(gaps[it]) for it in range(since, at) if gaps[it].kind != "task" and it != longest)
            found[longest] = min(event.ns - events[since].ns - ran_ns - interrupts, _length(gaps[longest]))
        since = at if is_charge or event.name == "sched_switch" else since
    return found


def cpu_spans(events: Sequence[Event], names: Mapping[int, str], charges: Charges, ended_ns: int) -> list[Span]:
    """Of one CPU's events, in their order."""
    gaps = list(_gaps(events, names, ended_ns))
    overdue, uncharged, spans = _overdue(events, gaps), _uncharged(events, gaps, charges), []
    for at, gap in enumerate(gaps):
        if (stolen_ns := max(overdue.get(at, 0), uncharged.get(at, 0))) < _SHORTEST_STEAL_NS:
            spans.append(gap)
            continue
        cut_ns, is_fixed = gap.ended_ns - stolen_ns, overdue.get(at, 0) >= _SHORTEST_STEAL_NS
        stolen = gap._replace(began_ns=cut_ns, kind="hypervisor", name="the hypervisor")
        spans += [gap._replace(ended_ns=cut_ns), stolen._replace(play_ns=0 if is_fixed else cut_ns - gap.began_ns)]
    runs = (list(run) for _, run in itertools.groupby(filter(_length, spans), lambda it: it[3:]))
    return [run[0]._replace(ended_ns=run[-1].ended_ns) for run in runs]
