"""A folder of runs as series of figures, with their changes and what changed along with them."""

import bisect
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import numpy as np

from vcpe.analysis.comparisons import Verdict
from vcpe.analysis.environment import Difference, differences
from vcpe.analysis.estimates import Estimate
from vcpe.campaign.metrics import HEADLINES, METRICS, Metric, Unit
from vcpe.history.changes import NIGHTS_MIN, Fit, Move, Values
from vcpe.history.digest import Digest
from vcpe.history.folder import accepted_name
from vcpe.history.nights import Night, read_nights
from vcpe.history.series import Collector, Era, Visit, find_splits, when
from vcpe.model import Model
from vcpe.store.records import FORMAT, Place

# For a whole page, however many series it has. Most of it goes to the figures that people watch.
_ALPHA = 0.035
_WEIGHTS = dict.fromkeys(HEADLINES, 10) | dict.fromkeys(["latency_mean", "jitter_mean", "ndr", "pdr"], 100)
_NEARLY_NONE = 1e-5  # stands for 0, which has no logarithm
_NIGHTS_BESIDE_SPLIT = 10


class Subject(Place):
    metric: str
    unit: Unit


class Step(Subject):
    before: float
    after: float
    before_us: float | None  # these two of a time
    after_us: float | None
    verdict: Verdict


class Change(Step):
    kind: Literal["step", "drift"]
    run: str
    started: datetime
    label: str | None
    nights: int  # that a drift took, or since a step
    differences: tuple[Difference, ...]  # from the night before


class Split(Model):
    run: str
    started: datetime
    differences: tuple[Difference, ...]
    steps: tuple[Step, ...]


class Findings(Model):
    format: int = FORMAT
    nights: tuple[Night, ...]
    accepted: str | None
    stopped: bool
    stopped_by: datetime  # if no night has run by then
    last_of_job: Night
    splits: tuple[Split, ...]
    changes: tuple[Change, ...]
    unreadable: tuple[str, ...]


@dataclass(frozen=True)
class Series:
    """In arrays, since a long history has a million points."""

    subject: Subject
    nights: Sequence[Night]
    values: Values
    levels: Values
    eras: Sequence[int]  # how many splits lie before each point


@dataclass(frozen=True)
class Trend:
    findings: Findings
    series: Sequence[Series]


class _Track:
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
    def subject(self) -> Subject:
        return Subject(**dict(self.era.place), metric=self.metric.name, unit=self.metric.unit)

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


def _tracks(era: Era) -> dict[str, _Track]:
    columns = np.array([visit.values for visit in era.visits]).T
    every = (_Track(era, metric, column) for metric, column in zip(METRICS.values(), columns, strict=True))
    return {track.metric.name: track for track in every if len(track.values)}


def _moves(tracks: Iterable[_Track], alpha_per_weight: float) -> Iterator[tuple[_Track, list[Move], Values]]:
    """Of one era, the figure that moved most clearly first."""
    fits = {track: Fit(track.logs, track.is_none, alpha_per_weight * track.weight) for track in tracks}
    steps: set[int] = set()  # among the era's visits
    drifts = False
    for track in sorted(fits, key=lambda track: -fits[track].sharpness):
        moves, fitted = fits[track].moves(track.known.searchsorted(list(steps)).tolist(), drifts)
        steps |= {int(track.known[move.first]) for move in moves if move.kind == "step"}
        drifts |= any(move.kind == "drift" for move in moves)
        yield track, moves, fitted


def _across(old: _Track, new: _Track, before: Visit, after: Visit, tests: int) -> Iterator[Step]:
    """The nights next to a split. A single night on one side is held against the noise of the other."""
    end = bisect.bisect_right(range(len(old.known)), when(before), key=lambda index: when(old.visit(index)))
    start = bisect.bisect_left(range(len(new.known)), when(after), key=lambda index: when(new.visit(index)))
    sides = (old, slice(max(0, end - _NIGHTS_BESIDE_SPLIT), end)), (new, slice(start, start + _NIGHTS_BESIDE_SPLIT))
    a, b = (track.logs[span] for track, span in sides)
    if not (len(a) and len(b)):
        return
    rise, freedom = float(b.mean() - a.mean()), len(a) + len(b) - 2
    noise = max(0.01, math.sqrt((a.var() * len(a) + b.var() * len(b)) / max(1, freedom)))
    differs = freedom and Estimate(rise, noise * math.sqrt(1 / len(a) + 1 / len(b)), freedom).p_differs * tests < _ALPHA
    old_level, new_level = (track.level_of(span) for track, span in sides)
    yield new.step(old_level, new_level, ("worse" if rise > 0 else "better") if differs else "inconclusive")


def _splits(pairs: Sequence[tuple[Visit, Visit]], tracks: dict[Era, dict[str, _Track]]) -> Iterator[Split]:
    for _, group in itertools.groupby(sorted(pairs, key=lambda pair: when(pair[1])), lambda pair: pair[1].night.run):
        cells = list(group)
        found = (it for before, after in cells for it in differences(before.environment, after.environment))
        steps = [
            step
            for before, after in cells
            for name, track in tracks[after.era].items()
            if name in tracks[before.era]
            for step in _across(tracks[before.era][name], track, before, after, len(cells) * len(METRICS))
        ]
        yield Split(
            **cells[0][1].night.model_dump(include={"run", "started"}),
            differences=tuple(dict.fromkeys(it for it in found if it.kind in ("campaign", "hardware"))),
            steps=tuple(steps),
        )


def _lineages(eras: Sequence[Era], splits: Sequence[tuple[Visit, Visit]]) -> list[list[Era]]:
    """Eras that splits join are drawn as one series."""
    groups = {era: [era] for era in eras}
    for before, after in splits:
        joined = [era for era in eras if era in groups[before.era] or era in groups[after.era]]
        groups |= dict.fromkeys(joined, joined)
    return [group for era, group in groups.items() if era is group[0]]


def _series(parts: Sequence[tuple[_Track, Values]], starts: Sequence[datetime]) -> Series:
    nights = [track.era.visits[index].night for track, _ in parts for index in track.known.tolist()]
    values, levels = np.concatenate([it.values for it, _ in parts]), np.concatenate([it for _, it in parts])
    if len(parts) == 1:
        return Series(parts[0][0].subject, nights, values, levels, bytes(len(nights)))
    order = sorted(range(len(nights)), key=lambda index: nights[index].started)
    eras = [bisect.bisect_right(starts, nights[index].started) for index in order]
    return Series(parts[0][0].subject, [nights[index] for index in order], values[order], levels[order], eras)


def follow(collector: Collector) -> tuple[list[Series], list[Change], list[Split]]:
    cells = [(eras, list(find_splits(eras))) for eras in collector.cells()]
    tracks = {era: _tracks(era) for eras, _ in cells for era in eras}
    alpha_per_weight = _ALPHA / max(1, sum(track.weight for own in tracks.values() for track in own.values()))
    changes, levels = [], {}
    for own in tracks.values():
        for track, moves, fitted in _moves(own.values(), alpha_per_weight):
            levels[track] = track.levels(fitted)
            changes += [track.change(move, fitted, levels[track]) for move in moves]
    series = [
        _series([(track, levels[track]) for track in parts], [b.night.started for _, b in splits if b.era in lineage])
        for eras, splits in cells
        for lineage in _lineages(eras, splits)
        for name in METRICS
        if (parts := [tracks[era][name] for era in lineage if name in tracks[era]])
    ]
    return (
        sorted(series, key=lambda it: -len(it.nights)),
        sorted(changes, key=lambda change: change.started, reverse=True),
        list(_splits([pair for _, splits in cells for pair in splits], tracks)),
    )


def find_trend(folder: Path) -> Trend:
    collector = Collector()
    nights = read_nights(folder, Digest, collector.take)
    series, changes, splits = follow(collector)
    findings = Findings(
        nights=tuple(nights.with_missing()),
        accepted=accepted_name(folder),
        stopped=datetime.now(UTC) > nights.stopped_by(),
        stopped_by=nights.stopped_by(),
        last_of_job=nights.of_job[-1],
        splits=tuple(splits),
        changes=tuple(changes),
        unreadable=tuple(nights.unreadable),
    )
    return Trend(findings, series)
