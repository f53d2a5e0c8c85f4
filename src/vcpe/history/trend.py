"""A folder of runs as series of figures, with their changes and what changed along with them."""

import itertools
import statistics
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Literal

from vcpe.analysis.cells import Cell
from vcpe.analysis.environment import Difference, differences
from vcpe.analysis.summary import Summary
from vcpe.campaign.plan import Key
from vcpe.history.changes import find_levels
from vcpe.history.nights import Night, read_nights
from vcpe.model import Model
from vcpe.store.records import FORMAT

METRICS = ("latency_mean", "latency_p99", "jitter_mean")

Measured = tuple[str, Summary]  # a run's name, and its summary


class Point(Model):
    run: str
    started: datetime
    value_us: float  # the geometric mean of the rounds
    level_us: float
    era: int  # how many splits lie before it


class Subject(Model):
    profile: str
    topology: str
    frame: str
    factors: dict[str, str]
    metric: str


class Series(Subject):
    points: tuple[Point, ...]


class Change(Subject):
    run: str
    started: datetime
    before_us: float
    after_us: float
    verdict: Literal["better", "worse"]
    nights: int  # at the new level so far
    differences: tuple[Difference, ...]  # from the night before


class Split(Model):
    run: str
    started: datetime
    differences: tuple[Difference, ...]


class Trend(Model):
    format: int = FORMAT
    nights: tuple[Night, ...]
    splits: tuple[Split, ...]
    changes: tuple[Change, ...]
    series: tuple[Series, ...]
    unreadable: tuple[str, ...]


def _eras(runs: Sequence[Measured]) -> tuple[list[list[Measured]], list[Split]]:
    """Figures from another campaign or other hardware are not compared."""
    eras, splits = [list(runs[:1])], []
    for (_, earlier), (name, later) in itertools.pairwise(runs):
        found = differences(earlier.environment, later.environment)
        if decisive := tuple(it for it in found if it.kind in ("campaign", "hardware")):
            splits.append(Split(run=name, started=later.started, differences=decisive))
            eras.append([])
        eras[-1].append((name, later))
    return eras, splits


def _follow(subject: Subject, era: int, values: Sequence[tuple[Measured, float]]) -> Iterator[Point | Change]:
    levels = find_levels([value for _, value in values])
    ends = [*(level.first for level in levels[1:]), len(values)]
    for index, (level, end) in enumerate(zip(levels, ends, strict=True)):
        for (name, summary), value in values[level.first : end]:
            yield Point(run=name, started=summary.started, value_us=value, level_us=round(level.value, 3), era=era)
        if index:
            ((_, earlier), _), ((name, later), _) = values[level.first - 1 : level.first + 1]
            yield Change(
                **dict(subject),
                run=name,
                started=later.started,
                before_us=round(levels[index - 1].value, 3),
                after_us=round(level.value, 3),
                verdict="worse" if level.value > levels[index - 1].value else "better",
                nights=end - level.first,
                differences=tuple(differences(earlier.environment, later.environment)),
            )


def _cells(era: Sequence[Measured]) -> dict[Key, list[tuple[Measured, Cell]]]:
    """Without an A/A control, which would only repeat its reference."""
    cells: dict[Key, list[tuple[Measured, Cell]]] = {}
    for run in era:
        for cell in (cell for cell in run[1].cells if f"profile {cell.profile}" in run[1].environment.campaign):
            cells.setdefault(cell.key, []).append((run, cell))
    return cells


def find_trend(folder: Path) -> Trend:
    entries, unreadable = read_nights(folder)
    runs = [(it.night.run, it.summary) for it in entries if it.night.run and it.summary and it.summary.valid_trials]
    eras, splits = _eras(runs)
    series: dict[tuple[Key, str], tuple[Subject, list[Point]]] = {}
    changes: list[Change] = []
    for number, era in enumerate(eras):
        for (key, nights), metric in itertools.product(_cells(era).items(), METRICS):
            rounds = [(run, cell.rounds_us[metric]) for run, cell in nights if cell.rounds_us.get(metric)]
            values = [(run, round(statistics.geometric_mean(found), 3)) for run, found in rounds]
            subject = Subject(**dict(nights[0][1]), metric=metric)
            for found in _follow(subject, number, values) if values else ():
                if isinstance(found, Change):
                    changes.append(found)
                else:
                    series.setdefault((key, metric), (subject, []))[1].append(found)
    return Trend(
        nights=tuple(entry.night for entry in entries),
        splits=tuple(splits),
        changes=tuple(sorted(changes, key=lambda change: change.started, reverse=True)),
        series=tuple(Series(**dict(subject), points=tuple(points)) for subject, points in series.values()),
        unreadable=tuple(unreadable),
    )
