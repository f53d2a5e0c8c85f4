"""A candidate against the reference. The sample is the round, since a trial's frames are correlated."""

import math
import statistics
from collections.abc import Sequence
from typing import Literal

from scipy.special import stdtrit

from vcpe.analysis.cells import Quantity, Statistics, worse_direction
from vcpe.model import Model
from vcpe.store.records import TrialRecord

Verdict = Literal["better", "worse", "inconclusive"]

METRICS: dict[str, tuple[Quantity, str]] = {
    "latency_mean": ("latency", "mean"),
    "latency_p50": ("latency", "p50"),
    "latency_p99": ("latency", "p99"),
    "latency_max": ("latency", "max"),
    "jitter_mean": ("jitter", "mean"),
    "jitter_p99": ("jitter", "p99"),
    "jitter_max": ("jitter", "max"),
}
ROUNDS_FOR_INTERVAL = 3
_TAILS = ("p99", "max")


class Subject(Model):
    topology: str
    frame: str
    factors: dict[str, str]
    reference: str
    candidate: str


class Comparison(Subject):
    metric: str
    rounds: int
    ratio: float
    low: float | None
    high: float | None
    verdict: Verdict
    labels: tuple[Literal["descriptive", "overloaded", "withheld", "thin"], ...]


class LossComparison(Subject):
    """A difference in percentage points, as a ratio has no meaning when the reference lost nothing."""

    rounds: int
    difference: float
    low: float | None
    high: float | None
    verdict: Verdict


def t_interval(samples: Sequence[float]) -> tuple[float, tuple[float, float] | None]:
    """The mean, and its 95 % interval where there are enough samples for one."""
    mean = statistics.fmean(samples)
    if len(samples) < ROUNDS_FOR_INTERVAL:
        return mean, None
    half = float(stdtrit(len(samples) - 1, 0.975)) * statistics.stdev(samples) / math.sqrt(len(samples))
    return mean, (mean - half, mean + half)


def _verdict(interval: tuple[float, float] | None) -> Verdict:
    if interval is None or interval[0] <= 0 <= interval[1]:
        return "inconclusive"
    return "better" if interval[1] < 0 else "worse"


def _subject(reference: TrialRecord, candidate: TrialRecord) -> Subject:
    return Subject(
        topology=reference.topology,
        frame=reference.frame,
        factors=reference.factors,
        reference=reference.profile,
        candidate=candidate.profile,
    )


def _pairs(reference: Sequence[TrialRecord], candidate: Sequence[TrialRecord]) -> list[tuple[TrialRecord, TrialRecord]]:
    by_round = {trial.round: trial for trial in reference if trial.valid}
    return [(by_round[trial.round], trial) for trial in candidate if trial.valid and trial.round in by_round]


def _is_lopsided(reference: Sequence[TrialRecord], candidate: Sequence[TrialRecord]) -> bool:
    """Stalls both invalidate trials and make maxima, so the side with many retries has lost its worst."""
    fewer, more = sorted(sum(not trial.valid for trial in side) for side in (reference, candidate))
    return more >= 2 * fewer + 2


def _loss_percent(trial: TrialRecord) -> float:
    return 100 * sum(stream.lost for stream in trial.streams) / sum(stream.sent for stream in trial.streams)


def compare(reference: Sequence[TrialRecord], candidate: Sequence[TrialRecord]) -> list[Comparison]:
    """Each side is every attempt in one cell. Only rounds that are valid on both sides count."""
    pairs = _pairs(reference, candidate)
    figures = {
        quantity: [(worse_direction([a], quantity), worse_direction([b], quantity)) for a, b in pairs]
        for quantity in {quantity for quantity, _ in METRICS.values()}
    }
    overloaded = any(_loss_percent(trial) > 0 for pair in pairs for trial in pair)
    comparisons = []
    for metric, (quantity, figure) in METRICS.items():
        usable = [(a, b) for a, b in figures[quantity] if a and b and getattr(a, figure) and getattr(b, figure)]
        if usable:
            withheld = figure in _TAILS and _is_lopsided(reference, candidate)
            comparisons.append(_compare_metric(_subject(*pairs[0]), metric, usable, overloaded, withheld))
    return comparisons


def _compare_metric(
    subject: Subject,
    metric: str,
    rounds: list[tuple[Statistics, Statistics]],
    overloaded: bool,
    withheld: bool,
) -> Comparison:
    figure = METRICS[metric][1]
    mean, interval = t_interval([math.log(getattr(b, figure) / getattr(a, figure)) for a, b in rounds])
    labels = {
        "descriptive": interval is None,
        "overloaded": overloaded,
        "withheld": withheld,
        "thin": any(figure in side.thin for pair in rounds for side in pair),
    }
    return Comparison(
        **dict(subject),
        metric=metric,
        rounds=len(rounds),
        ratio=math.exp(mean),
        low=math.exp(interval[0]) if interval else None,
        high=math.exp(interval[1]) if interval else None,
        verdict="inconclusive" if withheld else _verdict(interval),
        labels=tuple(label for label, holds in labels.items() if holds),
    )


def compare_loss(reference: Sequence[TrialRecord], candidate: Sequence[TrialRecord]) -> LossComparison | None:
    pairs = _pairs(reference, candidate)
    if not pairs:
        return None
    mean, interval = t_interval([_loss_percent(b) - _loss_percent(a) for a, b in pairs])
    return LossComparison(
        **dict(_subject(*pairs[0])),
        rounds=len(pairs),
        difference=mean,
        low=interval[0] if interval else None,
        high=interval[1] if interval else None,
        verdict=_verdict(interval),
    )
