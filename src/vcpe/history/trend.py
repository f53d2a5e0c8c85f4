"""A folder of runs as series of figures, with their changes and what changed along with them."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from vcpe.history.changes import Values
from vcpe.history.digest import Digest
from vcpe.history.findings import CellMetric, Change, Findings, Split
from vcpe.history.folder import accepted_name
from vcpe.history.nights import Night, read_nights
from vcpe.history.series import Collector
from vcpe.history.splits import describe_splits, find_splits, lineages
from vcpe.history.tracks import PAGE_ALPHA, Track, find_moves, tracks_of
from vcpe.spec.metrics import METRICS


@dataclass(frozen=True)
class Series:
    """In arrays, since a long history has a million points."""

    subject: CellMetric
    nights: Sequence[Night]
    values: Values
    levels: Values
    eras: Sequence[int]  # how many splits lie before each point


@dataclass(frozen=True)
class Trend:
    findings: Findings
    series: Sequence[Series]


def _series(parts: Sequence[tuple[Track, Values]], starts: Sequence[datetime]) -> Series:
    nights = [track.era.visits[index].night for track, _ in parts for index in track.known.tolist()]
    values, levels = np.concatenate([it.values for it, _ in parts]), np.concatenate([it for _, it in parts])
    if len(parts) == 1:
        return Series(parts[0][0].subject, nights, values, levels, bytes(len(nights)))
    order = sorted(range(len(nights)), key=lambda index: nights[index].started)
    eras = [bisect.bisect_right(starts, nights[index].started) for index in order]
    return Series(parts[0][0].subject, [nights[index] for index in order], values[order], levels[order], eras)


def follow(collector: Collector) -> tuple[list[Series], list[Change], list[Split]]:
    cells = [(eras, list(find_splits(eras))) for eras in collector.cells()]
    tracks = {era: tracks_of(era) for eras, _ in cells for era in eras}
    alpha_per_weight = PAGE_ALPHA / max(1, sum(track.weight for own in tracks.values() for track in own.values()))
    changes, levels = [], {}
    for own in tracks.values():
        for track, moves, fitted in find_moves(own.values(), alpha_per_weight):
            levels[track] = track.levels(fitted)
            changes += [track.change(move, fitted, levels[track]) for move in moves]
    series = [
        _series([(track, levels[track]) for track in parts], [b.night.started for _, b in splits if b.era in lineage])
        for eras, splits in cells
        for lineage in lineages(eras, splits)
        for name in METRICS
        if (parts := [tracks[era][name] for era in lineage if name in tracks[era]])
    ]
    return (
        sorted(series, key=lambda it: -len(it.nights)),
        sorted(changes, key=lambda change: change.started, reverse=True),
        list(describe_splits([pair for _, splits in cells for pair in splits], tracks)),
    )


def find_trend(folder: Path) -> Trend:
    collector = Collector()
    nights = read_nights(folder, Digest, collector.take)
    series, changes, splits = follow(collector)
    findings = Findings(
        nights=tuple(nights.with_missing()),
        accepted=accepted_name(folder),
        stopped_by=(deadline := nights.stopped_by()),
        stopped=datetime.now(UTC) > deadline,
        last_of_job=nights.of_job[-1],
        splits=tuple(splits),
        changes=tuple(changes),
        unreadable=tuple(nights.unreadable),
    )
    return Trend(findings, series)
