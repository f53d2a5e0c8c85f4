"""When a stream lost every frame, and when a soak lost any."""

import itertools
from collections.abc import Iterator

from vcpe.analysis.evidence import Part, StreamEvidence, interval_losses
from vcpe.measure.validity import RESOLVE_S
from vcpe.model import Model
from vcpe.records.measurement import IntervalStream, StreamResult
from vcpe.records.run import TrialRecord

# The tester's (benchmarks/tester/outages.h).
_FRAMES_MIN, _LENGTH_MIN_S, _KEPT = 3, 0.05, 32
_TOUCHING_NS = 1_000_000


class CellOutage(Model):
    attempt: str
    stream: str
    started_unix_ns: int
    duration_ns: int


class LossyStretch(CellOutage):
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


def _joined_spans(trial: TrialRecord, index: int) -> list[list[int]]:
    joined: list[list[int]] = []
    for began, ended in sorted(_spans(trial, index)):
        if joined and began <= joined[-1][1] + _TOUCHING_NS:
            joined[-1][1] = max(joined[-1][1], ended)
        else:
            joined.append([began, ended])
    return joined


def find_outages(trial: TrialRecord) -> Iterator[CellOutage]:
    for index, stream in enumerate(trial.streams):
        for began, ended in _joined_spans(trial, index):
            yield CellOutage(attempt=trial.name, stream=stream.label, started_unix_ns=began, duration_ns=ended - began)


def _measured_s(trial: TrialRecord, index: int) -> float:
    if trial.intervals:
        return sum(part.duration_ns / 1e9 or RESOLVE_S for part in trial.intervals)
    return trial.streams[index].slots / trial.streams[index].pps or RESOLVE_S


def _untold_s(trial: TrialRecord, index: int) -> float:
    """Loss that may have been an outage: format 1 records none, and the tester keeps only the longest."""
    stream, frames = trial.streams[index], 0
    pieces: list[IntervalStream | StreamResult] = [part.streams[index] for part in trial.intervals] or [stream]
    for piece, lost in zip(pieces, interval_losses(trial, index) or [stream.lost], strict=True):
        is_whole = len(piece.outages) < _KEPT and (piece.outages or stream.due_latency)
        untold = 0 if is_whole or piece.lost == piece.sent else lost - sum(it.frames for it in piece.outages)
        frames += untold if untold >= max(_FRAMES_MIN, _LENGTH_MIN_S * stream.pps) else 0
    return frames / stream.pps


def availability_percent(stream: StreamEvidence, at_best: bool = False) -> float:
    """Unless `at_best`, loss that may have been an outage counts as one."""

    def out_s(part: Part) -> float:
        told_s = sum(ended - began for began, ended in _joined_spans(part.trial, part.index)) / 1e9
        return min(all_s(part), told_s + (0 if at_best else _untold_s(part.trial, part.index)))

    def all_s(part: Part) -> float:
        return _measured_s(part.trial, part.index)

    # A soak has two parts, and its first stands for the whole.
    whole = {id(part.trial): part for part in reversed(stream.parts)}
    return round(100 - StreamEvidence(stream.first, list(whole.values())).share_percent(out_s, all_s), 9)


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
