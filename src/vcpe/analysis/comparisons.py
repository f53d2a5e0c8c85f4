"""A candidate against the reference. The sample is the round, since a trial's frames are correlated."""

from collections.abc import Collection
from dataclasses import replace
from typing import Literal

from vcpe.analysis.estimates import Estimate, exp
from vcpe.analysis.rounds import Contrast, Side
from vcpe.campaign.gates import METRICS
from vcpe.model import Model

Verdict = Literal["better", "worse", "inconclusive"]
Label = Literal["descriptive", "overloaded", "withheld", "thin", "busy", "conflicting"]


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
    labels: tuple[Label, ...]
    p: float | None  # two-sided, and not corrected
    detectable: float | None  # the ratio, either way, that these rounds would find four times in five
    seen_ratio: float | None = None  # of the largest values seen; for a maximum, `ratio` is of a typical round's


class LossComparison(Subject):
    """A difference in percentage points, as a ratio has no meaning when the reference lost nothing."""

    rounds: int
    difference: float
    low: float | None
    high: float | None
    verdict: Verdict


def _verdict(interval: tuple[float, float] | None) -> Verdict:
    if interval is None or interval[0] <= 0 <= interval[1]:
        return "inconclusive"
    return "better" if interval[1] < 0 else "worse"


def unsupported(reference_lost: bool, candidate_lost: bool) -> set[Verdict]:
    """A side that lost heavily cannot win by the frames that it spared."""
    losers: dict[Verdict, bool] = {"better": candidate_lost, "worse": reference_lost}
    return {verdict for verdict, holds in losers.items() if holds}


def as_ratio(
    subject: Subject,
    metric: str,
    found: Contrast,
    labels: dict[Label, bool],
    barred: Collection[Verdict],
    largest_us: tuple[float | None, float | None],
) -> Comparison:
    """`largest_us` is the reference's and the candidate's."""
    logs, interval = found.logs, found.logs.interval
    verdict = _verdict(interval)
    seen_ratio = largest_us[1] / largest_us[0] if largest_us[0] and largest_us[1] else None
    conflicts = seen_ratio is not None and verdict != "inconclusive" and (seen_ratio < 1) != (verdict == "better")
    labels = {"descriptive": interval is None, **labels, "busy": found.is_busy, "conflicting": conflicts}
    return Comparison(
        **dict(subject),
        metric=metric,
        rounds=found.samples,
        ratio=exp(logs.mean),
        low=exp(interval[0]) if interval else None,
        high=exp(interval[1]) if interval else None,
        verdict="inconclusive" if found.is_busy or conflicts or verdict in barred else verdict,
        labels=tuple(label for label, holds in labels.items() if holds),
        p=logs.p_differs if interval else None,
        detectable=exp(logs.detectable()),
        seen_ratio=seen_ratio,
    )


def compare(subject: Subject, reference: Side, candidate: Side, looks: int = 1) -> list[Comparison]:
    rounds = [each for pair in reference.pairs(candidate) for each in pair]
    lossy = any(stream.quiet.loss_percent for side in (reference, candidate) for stream in side.evidence.streams)
    lossy |= any(it.lost for side in (reference, candidate) for stream in side.evidence.streams for it in stream.valid)
    by_loss = unsupported(reference.evidence.lost_heavily, candidate.evidence.lost_heavily)
    comparisons = []
    for metric in METRICS:
        if found := candidate.over(reference, metric):
            found = replace(found, logs=found.logs.looked_at(looks))
            by_retries = unsupported(reference.hides_tail(candidate, metric), candidate.hides_tail(reference, metric))
            labels: dict[Label, bool] = {
                "overloaded": lossy,
                "withheld": _verdict(found.logs.interval) in by_retries,
                "thin": any(metric in each.thin for each in rounds),
            }
            largest_us = reference.largest_us(metric), candidate.largest_us(metric)
            comparisons.append(as_ratio(subject, metric, found, labels, by_loss | by_retries, largest_us))
    return comparisons


def compare_loss(subject: Subject, reference: Side, candidate: Side, looks: int = 1) -> LossComparison | None:
    theirs, own = reference.round_losses(), candidate.round_losses()
    if not (differences := [own[number] - theirs[number] for number in sorted(theirs) if number in own]):
        return None
    points = Estimate.paired(differences).looked_at(looks)
    low, high = points.interval or (None, None)
    is_busy = any(trial.is_busy for side in (reference, candidate) for trial in side.evidence.attempts)
    return LossComparison(
        **dict(subject),
        rounds=len(differences),
        difference=points.mean,
        low=low,
        high=high,
        verdict="inconclusive" if is_busy else _verdict(points.interval),
    )
