"""What a cell's attempts prove of each stream, whether they are valid or were set aside."""

import functools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vcpe.analysis.pool import PERCENTILES, Pool
from vcpe.measure.results import PATHS, Interval, IntervalStream, StreamResult
from vcpe.measure.validity import CLOCK_STEP_MAX_NS
from vcpe.store.records import TrialRecord

# With more loss, the frames that arrived no longer stand for those that were sent.
HEAVY_LOSS_PERCENT = 1.0


@dataclass(frozen=True)
class Part:
    """One stream in one attempt. A soak's invalid intervals are a part of their own."""

    trial: TrialRecord
    valid: bool
    sent: int
    lost: int
    summed: StreamResult | None
    briefs: Sequence[IntervalStream] = ()  # intervals that left no histogram
    clock_step_ns: int = 0

    @property
    def max_ns(self) -> int | None:
        own = [self.summed.latency.max_ns] if self.summed and self.summed.latency else []
        return max([*own, *(it.latency_ns[2] for it in self.briefs if it.latency_ns)], default=None)

    def breaks(self, metric: str, limit_us: float) -> float | None:
        """Its own figure, if that is over the limit and the tester is not shown to be the cause."""
        quantity, _, name = metric.partition("_")
        figures = [_at_most_us(brief, quantity, name) for brief in self.briefs]
        if self.summed and (distribution := getattr(self.summed, quantity)):
            pool = Pool.of([distribution])
            if not _is_testers_stall(self.summed, pool, quantity, 1000 * limit_us):
                figures.append(pool.figure_us(name))
        step_us = self.clock_step_ns / 1000 if self.clock_step_ns > CLOCK_STEP_MAX_NS else 0
        return max((it for it in figures if it - step_us > limit_us), default=None)


def _at_most_us(brief: IntervalStream, quantity: str, name: str) -> float:
    """Markov's inequality bounds a percentile by the mean. Mean jitter is at most twice the mean delay."""
    if not brief.latency_ns:
        return 0
    _, mean_ns, max_ns = brief.latency_ns
    if quantity == "jitter":
        mean_ns, max_ns = 2 * mean_ns, brief.jitter_max_ns or 0
    beyond = 1 if name == "mean" else 1 - PERCENTILES.get(name, 100) / 100
    return min(max_ns, mean_ns / beyond if beyond else math.inf) / 1000


def _is_testers_stall(stream: StreamResult, pool: Pool, quantity: str, limit_ns: float) -> bool:
    """A tester that stops between stamping a frame and sending it delays that one frame, by a gap in its sending."""
    if not stream.send_gap or stream.spacing != "even":
        return False
    gaps, period_ns = Pool.of([stream.send_gap]), 1e9 / stream.pps
    frames = gaps.count_above(2 * period_ns + limit_ns / 2) * (2 if quantity == "jitter" else 1)
    return pool.count_above(limit_ns) <= frames and pool.max_ns - (gaps.max_ns - period_ns) <= limit_ns


def interval_losses(trial: TrialRecord, index: int) -> list[int]:
    """The device's, in each interval of a stream: less the drops that the tester booked to the interval before."""
    side = PATHS[trial.streams[index].direction][1].upper()

    def spare_drops(interval: Interval) -> int:
        own = interval.streams[index]
        if own.spare_drops is not None or own.lost:
            return own.spare_drops or 0
        # Format 1 has the number only in its words.
        told = re.search(rf"dropped ([\d,]+) frames? at its own {side}", " ".join(interval.invalid_reasons))
        return int(told[1].replace(",", "")) if told else 0

    spare = [0, *map(spare_drops, trial.intervals)]
    return [max(0, it.streams[index].lost - drops) for it, drops in zip(trial.intervals, spare, strict=False)]


def parts_of(trial: TrialRecord, index: int, duration_s: float) -> Iterator[Part]:
    stream = trial.streams[index]
    invalid = [at for at, interval in enumerate(trial.intervals) if interval.invalid_reasons]
    # A soak without a valid interval has its newest one for streams.
    if len(invalid) < max(1, len(trial.intervals)):
        yield Part(trial, trial.valid, *stream.offered(duration_s), stream, clock_step_ns=abs(trial.clock_step_ns))
    if invalid:
        briefs, losses = [trial.intervals[at].streams[index] for at in invalid], interval_losses(trial, index)
        yield Part(
            trial,
            valid=False,
            sent=sum(brief.sent for brief in briefs),
            lost=sum(losses[at] for at in invalid),
            summed=trial.discarded_streams[index] if trial.discarded_streams else None,
            briefs=[brief for brief in briefs if brief.spare_drops is None or not trial.discarded_streams],
            clock_step_ns=max(abs(trial.intervals[at].clock_step_ns) for at in invalid),
        )


@dataclass(frozen=True)
class StreamEvidence:
    first: StreamResult  # for what the stream is
    parts: Sequence[Part]

    @property
    def label(self) -> str:
        return self.first.label

    @property
    def valid(self) -> list[StreamResult]:
        return [part.summed for part in self.parts if part.valid and part.summed]

    @property
    def discarded(self) -> list[Part]:
        return [part for part in self.parts if not part.valid]

    @functools.cached_property
    def quiet(self) -> "StreamEvidence":
        """Without what was measured on a busy machine."""
        parts = [part for part in self.parts if not part.trial.is_busy]
        return self if len(parts) == len(self.parts) else StreamEvidence(self.first, parts)

    @property
    def sent(self) -> int:
        return sum(part.sent for part in self.parts)

    @property
    def loss_percent(self) -> float:
        """Over all attempts, but clean ones that were set aside do not water it down."""
        groups = self.parts, [part for part in self.parts if part.valid]
        return max(100 * sum(it.lost for it in group) / max(1, sum(it.sent for it in group)) for group in groups)

    @property
    def lost_heavily(self) -> bool:
        return self.loss_percent > HEAVY_LOSS_PERCENT

    def pool(self, quantity: str) -> Pool | None:
        found = [distribution for stream in self.valid if (distribution := getattr(stream, quantity))]
        return Pool.of(found) if found else None

    def figure_us(self, metric: str) -> float | None:
        """Of the valid attempts. It is infinite where it falls among the frames of a heavy loss."""
        quantity, _, name = metric.partition("_")
        lost = self.loss_percent / 100 if self.lost_heavily else 0
        if pool := self.pool(quantity):
            return pool.figure_us(name, lost)
        return math.inf if lost and 100 * (1 - lost) < PERCENTILES.get(name, 100) else None


@dataclass(frozen=True)
class Evidence:
    attempts: Sequence[TrialRecord] = ()
    streams: Sequence[StreamEvidence] = ()
    planned_rounds: int = 0
    has_damage: bool = False

    @classmethod
    def of(cls, attempts: Sequence[TrialRecord], duration_s: float, planned_rounds: int, damage: bool) -> "Evidence":
        streams: dict[str, tuple[StreamResult, list[Part]]] = {}
        for trial in attempts:
            for index, stream in enumerate(trial.streams):
                streams.setdefault(stream.label, (stream, []))[1].extend(parts_of(trial, index, duration_s))
        return cls(attempts, [StreamEvidence(*found) for found in streams.values()], planned_rounds, damage)

    @property
    def valid_rounds(self) -> int:
        return sum(trial.valid for trial in self.attempts)

    @property
    def retries(self) -> int:
        """Those that the machine's other load caused say nothing of the device."""
        return sum(not (trial.valid or trial.is_busy) for trial in self.attempts)

    @property
    def lost_heavily(self) -> bool:
        return any(stream.quiet.lost_heavily for stream in self.streams)

    def discarded_figure_us(self, metric: str, limit_us: float) -> float | None:
        """The worst that breaks the limit."""
        found = (part.breaks(metric, limit_us) for stream in self.streams for part in stream.discarded)
        return max(filter(None, found), default=None)
