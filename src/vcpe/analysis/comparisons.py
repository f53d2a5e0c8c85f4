"""A candidate against the reference. The sample is the round, since a trial's frames are correlated."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from vcpe.analysis.estimates import Estimate, exp
from vcpe.analysis.rounds import Contrast, Side
from vcpe.model import Model
from vcpe.records.pool import frames_needed
from vcpe.spec.metrics import BY_RATIO, SHARES, Metric

Verdict = Literal["better", "worse", "inconclusive"]
Label = Literal["descriptive", "overloaded", "withheld", "limited", "thin", "busy", "conflicting"]

_BARRING: tuple[Label, ...] = ("withheld", "limited", "busy", "conflicting")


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


class ShareComparison(Subject):
    """A difference in percentage points, as a ratio has no meaning when the reference lost nothing."""

    metric: str
    rounds: int
    difference: float
    low: float | None
    high: float | None
    verdict: Verdict


def _verdict(interval: tuple[float, float] | None, rise_is_better: bool) -> Verdict:
    if interval is None or interval[0] <= 0 <= interval[1]:
        return "inconclusive"
    return "better" if (interval[0] > 0) == rise_is_better else "worse"


def _flatters(verdict: Verdict, reference: bool, candidate: bool) -> bool:
    """Whether the winner is a side that looks better than it is."""
    return {"better": candidate, "worse": reference}.get(verdict, False)


def as_ratio(subject: Subject, metric: Metric, found: Contrast, reference: Side, candidate: Side) -> Comparison:
    sides, logs, interval = (reference, candidate), found.logs, found.logs.interval
    verdict = _verdict(interval, metric.gains)
    theirs, own = (side.largest(metric) for side in sides)
    seen_ratio = own / theirs if own and theirs else None
    streams = [stream for side in sides for stream in side.evidence.streams]
    labels: dict[Label, bool] = {
        "descriptive": interval is None,
        "overloaded": any(it.quiet.loss_percent or any(each.lost for each in it.valid) for it in streams),
        "withheld": _flatters(
            verdict, reference.hides_tail(candidate, metric), candidate.hides_tail(reference, metric)
        ),
        "limited": _flatters(verdict, candidate.is_understated(metric), reference.is_understated(metric)),
        "thin": any(it.frames < frames_needed(metric.statistic) for side in sides for it in side.rounds.values()),
        "busy": found.is_busy,
        "conflicting": seen_ratio is not None and _flatters(verdict, seen_ratio < 1, seen_ratio >= 1),
    }
    # A side that lost heavily cannot win by the frames that it spared. A score counts them itself.
    spared = [side.collapsed(metric) or (metric.unit == "us" and side.evidence.lost_heavily) for side in sides]
    barred = _flatters(verdict, *spared) or any(map(labels.get, _BARRING))
    return Comparison(
        **dict(subject),
        metric=metric.name,
        rounds=found.samples,
        ratio=exp(logs.mean),
        low=exp(interval[0]) if interval else None,
        high=exp(interval[1]) if interval else None,
        verdict="inconclusive" if barred else verdict,
        labels=tuple(label for label, holds in labels.items() if holds),
        p=logs.p_differs if interval else None,
        detectable=exp(logs.detectable()),
        seen_ratio=seen_ratio,
    )


def as_difference(subject: Subject, metric: Metric, points: Estimate, rounds: int, *sides: Side) -> ShareComparison:
    low, high = points.interval or (None, None)
    is_busy = any(trial.is_busy for side in sides for trial in side.evidence.attempts)
    return ShareComparison(
        **dict(subject),
        metric=metric.name,
        rounds=rounds,
        difference=points.mean,
        low=low,
        high=high,
        verdict="inconclusive" if is_busy else _verdict(points.interval, metric.higher_is_better),
    )


def compare(subject: Subject, reference: Side, candidate: Side, looks: int = 1) -> list[Comparison]:
    return [
        as_ratio(subject, metric, replace(found, logs=found.logs.looked_at(looks)), reference, candidate)
        for metric in BY_RATIO
        if (found := candidate.over(reference, metric))
    ]


def compare_shares(subject: Subject, reference: Side, candidate: Side, looks: int = 1) -> Iterator[ShareComparison]:
    for metric in SHARES:
        theirs, own = reference.shares(metric), candidate.shares(metric)
        if differences := [own[number] - theirs[number] for number in theirs if number in own]:
            points = Estimate.paired(differences).looked_at(looks)
            yield as_difference(subject, metric, points, len(differences), reference, candidate)
