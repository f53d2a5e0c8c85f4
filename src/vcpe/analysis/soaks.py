"""What a soak found that a short run would have missed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from vcpe.analysis.summary import attempts_by_cell
from vcpe.records.measurement import Interval
from vcpe.store.folder import Run

_SHORT_S = 300  # as in the BT and Intel study


@dataclass(frozen=True)
class SoakMaxima:
    topology: str
    case: str
    profile: str
    short_s: float
    short_ns: int | None
    whole_ns: int | None


def _max_ns(intervals: Sequence[Interval]) -> int | None:
    valid = [stream for part in intervals if not part.invalid_reasons for stream in part.streams]
    return max((stream.latency_ns[2] for stream in valid if stream.latency_ns), default=None)


def soak_maxima(run: Run) -> Iterator[SoakMaxima]:
    """The short run is each soak's own start: five minutes, and at most a tenth of it."""
    campaign = run.record.campaign
    if not campaign.interval_s:
        return
    count = max(1, int(min(_SHORT_S, campaign.duration_s / 10) / campaign.interval_s))
    for key, attempts in attempts_by_cell(run).items():
        if soaks := [trial.intervals for trial in attempts if trial.valid and trial.intervals]:
            starts, wholes = ([part for soak in soaks for part in soak[:end]] for end in (count, None))
            yield SoakMaxima(*key, count * campaign.interval_s, _max_ns(starts), _max_ns(wholes))
