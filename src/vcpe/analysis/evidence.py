"""What a cell's attempts prove of each stream, whether they are valid or were set aside."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from vcpe.analysis.groups import grouped
from vcpe.records.measurement import PATHS, Interval, IntervalStream, StreamResult
from vcpe.records.pool import Pool
from vcpe.records.run import TrialRecord
from vcpe.records.times import pool_of, times_ns
from vcpe.spec.gates import EVERY_STREAM, StreamChoice

# With more loss, the frames that arrived no longer stand for those that were sent.
HEAVY_LOSS_PERCENT = 1.0


@dataclass(frozen=True)
class Part:
    """One stream in one attempt. A soak's invalid intervals are a part of their own."""

    trial: TrialRecord
    index: int  # among its streams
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
        yield Part(trial, index, trial.valid, *stream.offered(duration_s), stream, (), abs(trial.clock_step_ns))
    if invalid:
        briefs, losses = [trial.intervals[at].streams[index] for at in invalid], interval_losses(trial, index)
        yield Part(
            trial,
            index,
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

    @functools.cached_property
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

    def share_percent(self, some: Callable[[Part], float], every: Callable[[Part], float]) -> float:
        """Over all attempts, but clean ones that were set aside do not water it down."""
        groups = self.parts, [part for part in self.parts if part.valid]
        return max(100 * sum(map(some, group)) / (sum(map(every, group)) or 1) for group in groups)

    @functools.cached_property
    def loss_percent(self) -> float:
        return self.share_percent(lambda part: part.lost, lambda part: part.sent)

    @property
    def lost_heavily(self) -> bool:
        return self.loss_percent > HEAVY_LOSS_PERCENT

    def pool(self, source: str) -> Pool | None:
        return pool_of(self.valid, source)

    @functools.cached_property
    def times_us(self) -> dict[str, float]:
        """Of the frames that arrived in valid attempts."""
        return {name: round(ns / 1000, 3) for name, ns in times_ns(self.valid).items()}


def _by_stream(parts: Iterable[Part], name: Callable[[StreamResult], str]) -> list[StreamEvidence]:
    groups = grouped(parts, lambda part: name(part.trial.streams[part.index]))
    return [StreamEvidence(own[0].trial.streams[own[0].index], own) for own in groups.values()]


@dataclass(frozen=True)
class Evidence:
    """Of a search it has no streams, since those of its trials are only its last step's."""

    attempts: Sequence[TrialRecord] = ()
    streams: Sequence[StreamEvidence] = ()
    planned_rounds: int = 0
    has_damage: bool = False
    replays: bool = False  # a capture, with pauses of its own

    @classmethod
    def of(cls, attempts: Sequence[TrialRecord], duration_s: float) -> "Evidence":
        timed = [(trial, index) for trial in attempts if trial.kind == "latency" for index in range(len(trial.streams))]
        parts = (part for trial, index in timed for part in parts_of(trial, index, duration_s))
        return cls(attempts, _by_stream(parts, lambda stream: stream.label))

    def of_only(self, choice: StreamChoice) -> "Evidence":
        if choice == EVERY_STREAM:
            return self
        return replace(
            self,
            streams=[it for it in self.streams if choice.covers(it.first.name, it.first.direction, it.first.tenant)],
        )

    @property
    def calls(self) -> "Evidence":
        """Of named streams, only those that look like a call, if any does."""
        return self.of_only(
            StreamChoice(streams=tuple(it.first.name for it in self.streams if it.first.name and it.first.is_call))
        )

    @functools.cached_property
    def directions(self) -> Sequence[StreamEvidence]:
        """The receivers of a WAN's flow count as one."""
        if len({it.first.way for it in self.streams}) == len(self.streams):
            return self.streams
        return _by_stream((part for it in self.streams for part in it.parts), lambda stream: stream.way)

    def by_round(self) -> Iterator[tuple[int, "Evidence"]]:
        parts = grouped((part for stream in self.streams for part in stream.parts), lambda part: part.trial.round)
        for number, attempts in sorted(grouped(self.attempts, lambda trial: trial.round).items()):
            yield number, Evidence(attempts, _by_stream(parts.get(number, ()), lambda stream: stream.label))

    @property
    def valid_rounds(self) -> int:
        return sum(trial.valid for trial in self.attempts)

    @functools.cached_property
    def retries(self) -> int:
        """Those that the machine's other load caused say nothing of the device."""
        return sum(not (trial.valid or trial.is_busy) for trial in self.attempts)

    @property
    def lost_heavily(self) -> bool:
        return any(stream.quiet.lost_heavily for stream in self.streams)
