"""Each metric of a cell under one set of conditions, and how it moved."""

from collections.abc import Iterable, Iterator

import numpy as np

from vcpe.analysis.comparisons import Verdict
from vcpe.analysis.environment import differences
from vcpe.history.changes import NIGHTS_MIN, Fit, Move, Values
from vcpe.history.findings import CellMetric, Change, Step
from vcpe.history.series import Era, Visit
from vcpe.spec.metrics import HEADLINES, METRICS, Metric

# For a whole page, however many series it has. Most of it goes to the figures that people watch.
PAGE_ALPHA = 0.035
_WEIGHTS = dict.fromkeys(HEADLINES, 10) | dict.fromkeys(["latency_mean", "jitter_mean", "ndr", "pdr"], 100)
_NEARLY_NONE = 1e-5  # stands for 0, which has no logarithm


class Track:
    """One metric in one era, as logarithms that rise when it gets worse."""

    def __init__(self, era: Era, metric: Metric, column: Values) -> None:
        self.era, self.metric = era, metric
        self.known = np.flatnonzero(~np.isnan(column))
        self.values = column[self.known]
        sizes = self.values if metric.gains else np.abs(self.values - metric.ideal)
        self.is_none = sizes == 0
        self.logs = np.log(np.maximum(sizes, _NEARLY_NONE)) * (-1 if metric.gains else 1)
        self.weight = _WEIGHTS.get(metric.name, 1) * bool(len(sizes) >= NIGHTS_MIN and np.ptp(sizes))

    @property
    def subject(self) -> CellMetric:
        return CellMetric(**dict(self.era.place), metric=self.metric.name, unit=self.metric.unit)

    def visit(self, index: int) -> Visit:
        return self.era.visits[int(self.known[index])]

    def level_of(self, span: slice) -> float:
        return float(self.levels(np.full(len(self.logs[span]), self.logs[span].mean()), span)[0])

    def levels(self, fitted: Values, span: slice = slice(None)) -> Values:
        """Where some nights have none, a level is their plain mean."""
        metric, values, is_none = self.metric, self.values[span], self.is_none[span]
        levels = np.exp(-fitted) if metric.gains else metric.ideal + np.exp(fitted) * (-1) ** metric.higher_is_better
        if is_none.any():
            _, groups = np.unique(fitted, return_inverse=True)
            means = np.bincount(groups, values) / np.bincount(groups)
            levels = np.where(np.bincount(groups, is_none)[groups], means[groups], levels)
        return np.asarray(levels.round(3 if metric.unit == "us" else 7))

    def step(self, before: float, after: float, verdict: Verdict) -> Step:
        before_us, after_us = (before, after) if self.metric.unit == "us" else (None, None)
        values = {"before": before, "after": after, "before_us": before_us, "after_us": after_us}
        return Step(**dict(self.subject), **values, verdict=verdict)

    def change(self, move: Move, fitted: Values, levels: Values) -> Change:
        earlier, first, last = map(self.visit, (move.first - 1, move.first, move.last))
        verdict: Verdict = "worse" if fitted[move.last] > fitted[move.first - 1] else "better"
        is_same = earlier.environment is last.environment
        return Change(
            **dict(self.step(levels[move.first - 1], levels[move.last], verdict)),
            **first.night.model_dump(include={"run", "started", "label"}),
            kind=move.kind,
            nights=(move.last + 1 if move.kind == "drift" else move.end) - move.first,
            differences=() if is_same else tuple(differences(earlier.environment, last.environment)),
        )


def tracks_of(era: Era) -> dict[str, Track]:
    columns = np.array([visit.values for visit in era.visits]).T
    every = (Track(era, metric, column) for metric, column in zip(METRICS.values(), columns, strict=True))
    return {track.metric.name: track for track in every if len(track.values)}


def find_moves(tracks: Iterable[Track], alpha_per_weight: float) -> Iterator[tuple[Track, list[Move], Values]]:
    """Of one era, the figure that moved most clearly first."""
    fits = {track: Fit(track.logs, track.is_none, alpha_per_weight * track.weight) for track in tracks}
    steps: set[int] = set()  # among the era's visits
    drifts = False
    for track in sorted(fits, key=lambda track: -fits[track].sharpness):
        moves, fitted = fits[track].moves(track.known.searchsorted(list(steps)).tolist(), drifts)
        steps |= {int(track.known[move.first]) for move in moves if move.kind == "step"}
        drifts |= any(move.kind == "drift" for move in moves)
        yield track, moves, fitted
