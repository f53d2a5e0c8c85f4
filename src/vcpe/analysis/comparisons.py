"""A candidate against the reference. The sample is the round, since a trial's frames are correlated."""

from typing import Literal

from vcpe.analysis.estimates import Estimate, exp
from vcpe.analysis.rounds import Side
from vcpe.campaign.gates import METRICS
from vcpe.model import Model

Verdict = Literal["better", "worse", "inconclusive"]
Label = Literal["descriptive", "overloaded", "withheld", "thin"]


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


def as_ratio(subject: Subject, metric: str, rounds: int, logs: Estimate, labels: dict[Label, bool]) -> Comparison:
    interval = logs.interval
    labels = {"descriptive": interval is None, **labels}
    return Comparison(
        **dict(subject),
        metric=metric,
        rounds=rounds,
        ratio=exp(logs.mean),
        low=exp(interval[0]) if interval else None,
        high=exp(interval[1]) if interval else None,
        verdict="inconclusive" if labels.get("withheld") else _verdict(interval),
        labels=tuple(label for label, holds in labels.items() if holds),
        p=logs.p_differs if interval else None,
        detectable=exp(logs.detectable()),
    )


def compare(subject: Subject, reference: Side, candidate: Side) -> list[Comparison]:
    rounds = [each for pair in reference.pairs(candidate) for each in pair]
    comparisons = []
    for metric in METRICS:
        labels: dict[Label, bool] = {
            "overloaded": any(each.loss_percent for each in rounds),
            "withheld": reference.hides_tail(candidate, metric),
            "thin": any(metric in each.thin for each in rounds),
        }
        if ratios := reference.log_ratios(candidate, metric):
            comparisons.append(as_ratio(subject, metric, len(ratios), Estimate.paired(ratios), labels))
    return comparisons


def compare_loss(subject: Subject, reference: Side, candidate: Side) -> LossComparison | None:
    if not (pairs := reference.pairs(candidate)):
        return None
    points = Estimate.paired([b.loss_percent - a.loss_percent for a, b in pairs])
    low, high = points.interval or (None, None)
    return LossComparison(
        **dict(subject),
        rounds=len(pairs),
        difference=points.mean,
        low=low,
        high=high,
        verdict=_verdict(points.interval),
    )
