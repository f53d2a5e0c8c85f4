"""A long trial, which is judged interval by interval. Its figures are those of the valid ones."""

from collections import Counter

from vcpe.lab.chain import SIDES
from vcpe.measure.distribution import add_distributions
from vcpe.measure.results import DISTRIBUTIONS, Interval, IntervalStream, Measurement, RtpJitter, StreamResult
from vcpe.measure.validity import port_reasons, tester_reasons
from vcpe.text import counted

WORST_FRAMES = 8
_COUNTS = (
    *("slots", "skipped", "send_failures", "sent", "received", "lost"),
    *("duplicates", "reordered", "too_late", "negative_delays", "remarked"),
)


class Soak:
    def __init__(self) -> None:
        self.intervals: list[Interval] = []
        self._newest: Measurement | None = None
        self._valid: Measurement | None = None
        self._totals: dict[str, Counter[str]] = {side: Counter() for side in SIDES}

    def add(self, part: Measurement) -> None:
        # An interval in which nothing arrives is the device's outage, and so is valid.
        reasons = tester_reasons(part)
        # Drops and clock steps are read once an interval has drained, by when the next has begun.
        if self._newest and port_reasons(self._newest) and not reasons:
            reasons = ["the fault of the interval before may lie in this one"]
        self.intervals.append(
            Interval(
                started_unix_ns=part.started_unix_ns,
                duration_ns=part.duration_ns,
                invalid_reasons=tuple(reasons),
                streams=tuple(map(_brief, part.streams)),
            )
        )
        self._newest = part
        for side, port in part.ports.items():
            self._totals[side].update(port.model_dump(include={"sent", "received", "corrupt", "foreign"}))
        if not reasons:
            self._valid = _add_measurements(self._valid, part) if self._valid else part

    @property
    def is_silent(self) -> bool:
        """Whether a direction was sent frames in the newest interval, and gave none back."""
        return any(stream.sent and not stream.latency_ns for stream in self.intervals[-1].streams)

    def so_far(self) -> Measurement:
        assert self._newest
        fault = self._newest.fault and f"it {self._newest.fault} after {counted(len(self.intervals), 'interval')}"
        whole = {"started_unix_ns": self.intervals[0].started_unix_ns, "intervals": tuple(self.intervals)}
        seen = self._valid or self._newest
        # Of the invalid intervals too, to match the node's counters.
        ports = {side: port.model_copy(update=self._totals[side]) for side, port in seen.ports.items()}
        return seen.model_copy(update=whole | {"fault": fault, "ports": ports})


def _brief(stream: StreamResult) -> IntervalStream:
    latency = stream.latency
    return IntervalStream(
        sent=stream.sent,
        lost=stream.lost,
        latency_ns=(latency.min_ns, latency.mean_ns, latency.max_ns) if latency else None,
        jitter_max_ns=stream.jitter.max_ns if stream.jitter else None,
    )


def _add_measurements(a: Measurement, b: Measurement) -> Measurement:
    streams = tuple(_add_streams(*pair) for pair in zip(a.streams, b.streams, strict=True))
    return a.model_copy(update={"streams": streams, "duration_ns": a.duration_ns + b.duration_ns})


def _add_streams(a: StreamResult, b: StreamResult) -> StreamResult:
    hops = [*(a.hops or ()), *(b.hops or ())]
    return a.model_copy(
        update={
            **{name: getattr(a, name) + getattr(b, name) for name in _COUNTS},
            **{name: add_distributions([getattr(a, name), getattr(b, name)]) for name in DISTRIBUTIONS},
            "hops": (min(hops), max(hops)) if hops else None,
            "arrival_span_ns": a.arrival_span_ns + b.arrival_span_ns,
            "rtp_jitter": add_rtp_jitter([a, b]),
            "worst": tuple(sorted([*a.worst, *b.worst], key=lambda frame: -frame.delay_ns)[:WORST_FRAMES]),
        }
    )


def add_rtp_jitter(streams: list[StreamResult]) -> RtpJitter | None:
    parts = [(it.rtp_jitter, it.jitter.count) for it in streams if it.rtp_jitter and it.jitter]
    if not parts:
        return None
    mean_ns = sum(part.mean_ns * count for part, count in parts) / sum(count for _, count in parts)
    return RtpJitter(mean_ns=mean_ns, max_ns=max(part.max_ns for part, _ in parts))
