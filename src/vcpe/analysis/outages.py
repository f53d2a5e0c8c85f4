"""When a stream lost every frame, and when a soak lost any."""

import itertools
from collections.abc import Iterator

from vcpe.analysis.evidence import interval_losses
from vcpe.measure.validity import RESOLVE_S
from vcpe.model import Model
from vcpe.store.records import TrialRecord

_FRAMES_MIN = 3
_TOUCHING_NS = 1_000_000


class Outage(Model):
    attempt: str
    stream: str
    started_unix_ns: int
    duration_ns: int


class LossyStretch(Outage):
    """Intervals in a row that each lost frames."""

    lost: int
    sent: int


def _spans(trial: TrialRecord, index: int) -> Iterator[tuple[int, int]]:
    """The tester tells of an outage when it ends. Intervals and trials that lost everything tell of it too."""
    stream = trial.streams[index]
    told = [*stream.outages, *(outage for part in trial.intervals for outage in part.streams[index].outages)]
    yield from ((it.started_unix_ns, it.started_unix_ns + it.duration_ns) for it in told)
    for part in trial.intervals:
        if part.streams[index].lost == part.streams[index].sent >= _FRAMES_MIN:
            yield part.started_unix_ns, part.started_unix_ns + (part.duration_ns or round(1e9 * RESOLVE_S))
    if not trial.intervals and not stream.slots:
        yield trial.started_unix_ns, trial.started_unix_ns + round(1e9 * RESOLVE_S)
    elif not trial.intervals and stream.lost == stream.sent >= _FRAMES_MIN:
        yield trial.started_unix_ns, trial.started_unix_ns + round(1e9 * stream.slots / stream.pps)


def find_outages(trial: TrialRecord) -> Iterator[Outage]:
    for index, stream in enumerate(trial.streams):
        joined: list[list[int]] = []
        for began, ended in sorted(_spans(trial, index)):
            if joined and began <= joined[-1][1] + _TOUCHING_NS:
                joined[-1][1] = max(joined[-1][1], ended)
            else:
                joined.append([began, ended])
        for began, ended in joined:
            yield Outage(attempt=trial.name, stream=stream.label, started_unix_ns=began, duration_ns=ended - began)


def lossy_stretches(trial: TrialRecord) -> Iterator[LossyStretch]:
    for index, stream in enumerate(trial.streams if trial.intervals else ()):
        parts = zip(trial.intervals, interval_losses(trial, index), strict=True)
        for stretch in (list(group) for lossy, group in itertools.groupby(parts, lambda it: it[1] > 0) if lossy):
            first, last = stretch[0][0], stretch[-1][0]
            yield LossyStretch(
                attempt=trial.name,
                stream=stream.label,
                started_unix_ns=first.started_unix_ns,
                duration_ns=last.ended_unix_ns - first.started_unix_ns,
                lost=sum(lost for _, lost in stretch),
                sent=sum(part.streams[index].sent for part, _ in stretch),
            )
