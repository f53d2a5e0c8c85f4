"""A long trial, which is judged interval by interval. Its figures are those of the valid ones."""

from collections import Counter
from collections.abc import Sequence

from vcpe.addresses import SIDES
from vcpe.measure.validity import RESOLVE_S, port_reasons, tester_reasons, unanswered
from vcpe.records.distribution import add_distributions
from vcpe.records.measurement import (
    DISTRIBUTIONS,
    PATHS,
    Interval,
    IntervalStream,
    Measurement,
    StreamResult,
    TimedFrame,
)
from vcpe.records.times import add_rtp_jitter, times_ns
from vcpe.spec.plan import Traffic
from vcpe.text import counted

WORST_FRAMES = 8
_IN_FIELDS = ("latency_min", "latency_mean", "latency_max", "jitter_max")
_COUNTS = (
    *("slots", "skipped", "send_failures", "sent", "received", "lost"),
    *("duplicates", "reordered", "too_late", "negative_delays", "remarked"),
)


class Soak:
    def __init__(self, earlier: Measurement | None = None, resumes: bool = False) -> None:
        """`earlier` is the soak so far. It `resumes` with a new tester, and on counters that begin again."""
        self.intervals = list(earlier.intervals) if earlier else []
        self._newest = earlier
        self._valid = earlier if any(not it.invalid_reasons for it in self.intervals) else None
        self._discarded = earlier.discarded_streams if earlier else ()
        self._gap = earlier.fault if earlier and resumes else None
        self._totals: dict[str, Counter[str]] = {side: Counter() for side in SIDES}
        if earlier and not resumes:
            self._count_ports(earlier)

    def add(self, part: Measurement) -> None:
        # An interval in which nothing arrives is the device's outage, and so is valid.
        reasons = unanswered(part) or tester_reasons(part)
        if not reasons and not all(stream.slots for stream in part.streams):
            reasons = ["its window never began"]
        # Drops and clock steps are read once an interval has drained, by when the next has begun.
        if self.intervals and self.intervals[-1].spoils_next and not (reasons or self._gap):
            reasons = ["the fault of the interval before may lie in this one"]
        self.intervals.append(
            Interval(
                started_unix_ns=part.started_unix_ns,
                duration_ns=part.duration_ns,
                invalid_reasons=tuple(reasons),
                streams=tuple(_brief(stream, part) for stream in part.streams),
                clock_step_ns=part.clock_step_ns,
                spoils_next=bool(port_reasons(part)),
                resumed_after=self._gap,
            )
        )
        self._newest, self._gap = part, None
        self._count_ports(part)
        part = part.model_copy(update={"streams": tuple(it.model_copy(update={"outages": ()}) for it in part.streams)})
        if reasons:
            self._discarded = _add_all(self._discarded, part.streams)
        elif self._valid:
            sums = {"streams": _add_all(self._valid.streams, part.streams)}
            self._valid = self._valid.model_copy(
                update=sums | {"duration_ns": self._valid.duration_ns + part.duration_ns}
            )
        else:
            self._valid = part

    def _count_ports(self, part: Measurement) -> None:
        for side, port in part.ports.items():
            self._totals[side].update(port.model_dump(include={"sent", "received", "corrupt", "foreign", "crossed"}))

    def so_far(self) -> Measurement:
        assert self._newest
        seen = self._valid or self._newest
        whole = {
            "started_unix_ns": self.intervals[0].started_unix_ns,
            "intervals": tuple(self.intervals),
            "discarded_streams": self._discarded,
            "fault": self._newest.fault and f"it was cut short after {counted(len(self.intervals), 'interval')}",
            # Of the invalid intervals too, to match the node's counters.
            "ports": {side: port.model_copy(update=self._totals[side]) for side, port in seen.ports.items()},
        }
        if silent := unanswered(self._newest):
            whole["fault"] = silent[0]
        return Measurement(**dict(seen) | whole)


def left_of(traffic: Traffic, earlier: Measurement) -> Traffic:
    """One more interval at least, since the soak was never seen to end."""
    done_s = round(sum(interval.duration_ns for interval in earlier.intervals) / 1e9)
    return traffic.model_copy(update={"duration_s": max(traffic.interval_s or 0, traffic.duration_s - done_s)})


def _brief(stream: StreamResult, part: Measurement) -> IntervalStream:
    latency, jitter = stream.latency, stream.jitter
    others = {name: round(ns) for name, ns in times_ns([stream]).items() if name not in _IN_FIELDS}
    # Without a window, the interval stands for the time that the tester waited for one.
    sent, lost = stream.offered(RESOLVE_S)
    return IntervalStream(
        sent=sent,
        lost=lost,
        latency_ns=(latency.min_ns, latency.mean_ns, latency.max_ns) if latency else None,
        jitter_max_ns=jitter.max_ns if jitter else None,
        others_ns=others,
        outages=stream.outages,
        spare_drops=max(0, part.ports[PATHS[stream.direction][1]].dropped - (stream.sent - stream.received)),
    )


def _add_all(earlier: Sequence[StreamResult], later: Sequence[StreamResult]) -> tuple[StreamResult, ...]:
    return tuple(_add_streams(*pair) for pair in zip(earlier, later, strict=True)) if earlier else tuple(later)


def _worst_of(*frames: TimedFrame) -> tuple[TimedFrame, ...]:
    return tuple(sorted(frames, key=lambda frame: -frame.delay_ns)[:WORST_FRAMES])


def _add_streams(a: StreamResult, b: StreamResult) -> StreamResult:
    hops = [*(a.hops or ()), *(b.hops or ())]
    return a.model_copy(
        update={
            **{name: getattr(a, name) + getattr(b, name) for name in _COUNTS},
            **{name: add_distributions([getattr(a, name), getattr(b, name)]) for name in DISTRIBUTIONS},
            "hops": (min(hops), max(hops)) if hops else None,
            "arrival_span_ns": a.arrival_span_ns + b.arrival_span_ns,
            "rtp_jitter": add_rtp_jitter([a, b]),
            **{name: _worst_of(*getattr(a, name), *getattr(b, name)) for name in ("worst", "held")},
        }
    )
