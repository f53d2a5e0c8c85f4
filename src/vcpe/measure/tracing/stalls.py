"""The times at which some part of the datapath could not go on, each with what held it up."""

import bisect
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from vcpe.measure.tracing.pages import Event
from vcpe.measure.tracing.timeline import IDLE, RECEIVING, Charges, Span, cpu_spans, task_names

TESTER, _OWN_WORK = "vcpe-tester", "the switch's own work"
_OF_GUESTS = re.compile(r"CPU \d+/(KVM|TCG)|vhost-\d+|qemu-system.*")
_ASLEEP, _UNINTERRUPTIBLE, _STOPPED = 0xFF, 0x02, 0x0C  # in a task's state, as sched_switch reports it
_LONG_WORK_NS = _WAKES_WITHIN_NS = 100_000


@dataclass(frozen=True)
class Datapath:
    cpus: frozenset[int]
    workers: Mapping[int, str]  # their names, by thread
    sleeping_switch: int | None = None  # the thread of one that runs only while it has work
    in_kernel: bool = False  # some of the forwarding is
    has_guests: bool = False
    is_virtual: bool = False


class Stall(NamedTuple):
    pieces: Sequence[Span]
    of_tester: bool = False
    is_work: bool = False  # a frame may leave before it ends

    @property
    def began_ns(self) -> int:
        return self.pieces[0].began_ns

    @property
    def ended_ns(self) -> int:
        return self.pieces[-1].ended_ns


def clipped(spans: Sequence[Span], began_ns: int, ended_ns: int) -> list[Span]:
    """Of spans in their order."""
    if began_ns >= ended_ns:
        return []
    first = bisect.bisect_right(spans, began_ns, key=lambda it: it.ended_ns)
    within = spans[first : bisect.bisect_left(spans, ended_ns, key=lambda it: it.began_ns)]
    return [it._replace(began_ns=max(it.began_ns, began_ns), ended_ns=min(it.ended_ns, ended_ns)) for it in within]


class Scene:
    """A node between two times, in which none of its events is missing."""

    def __init__(self, events: Sequence[Event], began_ns: int, ended_ns: int, path: Datapath) -> None:
        self._events, self._began_ns, self._path = sorted(events, key=lambda it: it.ns), began_ns, path
        self._names = task_names(events) | dict(path.workers)
        self._testers = {tid for tid, name in self._names.items() if name == TESTER}
        self._own = set(path.workers) | {
            tid
            for tid, name in self._names.items()
            if (path.has_guests and _OF_GUESTS.fullmatch(name)) or (path.in_kernel and name.startswith("ksoftirqd/"))
        }
        by_cpu = {cpu: [it for it in self._events if it.cpu == cpu] for cpu in sorted(path.cpus)}
        charges = Charges(self._events, began_ns, ended_ns)
        self.spans = {cpu: cpu_spans(own, self._names, charges, ended_ns) for cpu, own in by_cpu.items() if own}

    def stalls(self) -> list[Stall]:
        return [stall for stall in (*self._off_cpu(), *self._on_cpu(), *self._work()) if stall.pieces]

    def _holders(self, cpu: int, began_ns: int, ended_ns: int) -> list[Span]:
        """A virtual CPU that stays idle with work waiting has not been given its real one."""
        return [
            it._replace(kind="hypervisor", name="the hypervisor") if it.name == IDLE and self._path.is_virtual else it
            for it in (
                it._replace(kind="tester", name="the tester") if it.kind == "task" and it.tid in self._testers else it
                for it in clipped(self.spans.get(cpu, ()), began_ns, ended_ns)
            )
        ]

    def _off_cpu(self) -> Iterator[Stall]:
        """A thread that was stopped, or waited for its CPU, until it ran again."""
        halted: dict[int, Span] = {}
        waiting: dict[int, tuple[int, int, list[Span]]] = {}  # since when, for which CPU, and after which halt
        running: set[int] = set()
        for event in self._events:
            ns, fields = event.ns, event.fields
            if event.name == "sched_wakeup" and (tid := fields["pid"]) not in running and tid not in waiting:
                halt = [halted.pop(tid)._replace(ended_ns=ns)] if tid in halted else []
                waiting[tid] = ns, fields["target_cpu"], halt
            if event.name != "sched_switch":
                continue
            left, state, tid = fields["prev_pid"], fields["prev_state"], fields["next_pid"]
            running.discard(left)
            waiting.pop(left, None)
            if not state & _ASLEEP:
                waiting[left] = ns, event.cpu, []
            elif state & (_STOPPED | _UNINTERRUPTIBLE):
                name = self._names[left] + ", in the kernel" * bool(state & _UNINTERRUPTIBLE)
                halted[left] = Span(ns, ns, event.cpu, "stopped", name, left)
            running.add(tid)
            halted.pop(tid, None)
            # With no wake-up on record, it has waited from before.
            since_ns, cpu, halt = waiting.pop(tid, (self._began_ns, event.cpu, []))
            if tid in self._own or tid in self._testers:
                yield self._stall(tid, [*halt, *self._holders(cpu, since_ns, ns)])

    def _stall(self, tid: int, pieces: list[Span]) -> Stall:
        if tid not in self._testers:
            return Stall(pieces)
        # The datapath takes the tester's CPU for the frame that has just left, so that holds up nothing.
        is_handover = any(it.tid in self._own and it.kind == "task" for it in pieces)
        own = [it._replace(kind="tester", name="the tester") if it.kind == "stopped" else it for it in pieces]
        return Stall([] if is_handover else own, of_tester=True)

    def _on_cpu(self) -> Iterator[Stall]:
        """Interrupts and the hypervisor above one of our threads."""
        woken = [it.ns for it in self._events if it.name == "sched_wakeup" and it.fields["pid"] in self._own]
        for spans in self.spans.values():
            for (tid, is_task), run in itertools.groupby(spans, lambda it: (it.tid, it.kind == "task")):
                if is_task:
                    continue
                pieces = list(run)
                ended_ns = pieces[-1].ended_ns
                forwards = self._path.in_kernel and any(it.name == RECEIVING or it.kind == "interrupt" for it in pieces)
                wakes = bisect.bisect(woken, pieces[0].began_ns) < bisect.bisect(woken, ended_ns + _WAKES_WITHIN_NS)
                if tid in self._own or wakes or forwards:
                    yield Stall(pieces, is_work=forwards and pieces[-1].name == RECEIVING)
                elif tid in self._testers:
                    yield Stall(pieces, of_tester=True)
                if tid in self._own:
                    yield from (Stall([it]) for it in pieces if it.play_ns and len(pieces) > 1)

    def _work(self) -> Iterator[Stall]:
        """Each long turn of a switch that sleeps when it can, with the interrupts in it."""
        for tid, run in (it for spans in self.spans.values() for it in itertools.groupby(spans, lambda it: it.tid)):
            pieces = list(run)
            if tid == self._path.sleeping_switch and pieces[-1].ended_ns - pieces[0].began_ns >= _LONG_WORK_NS:
                work = [it._replace(kind="queue", name=_OWN_WORK) if it.kind == "task" else it for it in pieces]
                yield Stall(work, is_work=True)
