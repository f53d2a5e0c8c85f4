"""Where a cell's campaign or hardware really changed, and the step across that."""

import bisect
import itertools
import math
from collections.abc import Iterator, Sequence

from vcpe.analysis.environment import differences
from vcpe.analysis.estimates import Estimate
from vcpe.history.changes import NOISE_MIN
from vcpe.history.findings import Split, Step
from vcpe.history.series import ESTABLISHED_DAYS, Era, Visit, days_of, when
from vcpe.history.tracks import PAGE_ALPHA, Track
from vcpe.spec.metrics import METRICS

_NIGHTS_BESIDE_SPLIT = 10


def find_splits(eras: Sequence[Era]) -> Iterator[tuple[Visit, Visit]]:
    """Where one cell's conditions really changed: its last visit under the old ones, and its first under the new."""
    visits = sorted((visit for era in eras for visit in era.visits), key=when)
    newest: dict[str | None, Visit] = {}  # of each campaign, but for its strays
    for index, visit in enumerate(visits):
        before = newest.get(visit.night.campaign)
        if before is None:
            before = _renamed_from(eras, visit)
        elif before.era is not visit.era and _is_stray(visits[index:], before.era):
            continue
        if before and before.era is not visit.era:
            yield before, visit
        newest[visit.night.campaign] = visit


def _is_stray(later: Sequence[Visit], usual: Era) -> bool:
    """Whether the usual conditions come back before the first visit's are established."""
    back = next((index for index, visit in enumerate(later) if visit.era is usual), None)
    return back is not None and days_of([it for it in later[:back] if it.era is later[0].era]) < ESTABLISHED_DAYS


def _renamed_from(eras: Sequence[Era], visit: Visit) -> Visit | None:
    """A campaign of another name takes over only from one that has ended, and only once both have lasted."""
    if visit is not visit.era.visits[0] or not visit.era.is_established:
        return None
    ended = [era.visits[-1] for era in eras if when(era.visits[-1]) < when(visit) and era.is_established]
    return max(ended, key=when, default=None)


def _across(old: Track, new: Track, before: Visit, after: Visit, tests: int) -> Iterator[Step]:
    """The nights next to a split. A single night on one side is held against the noise of the other."""
    end = bisect.bisect_right(range(len(old.known)), when(before), key=lambda index: when(old.visit(index)))
    start = bisect.bisect_left(range(len(new.known)), when(after), key=lambda index: when(new.visit(index)))
    sides = (old, slice(max(0, end - _NIGHTS_BESIDE_SPLIT), end)), (new, slice(start, start + _NIGHTS_BESIDE_SPLIT))
    a, b = (track.logs[span] for track, span in sides)
    if not (len(a) and len(b)):
        return
    rise, freedom = float(b.mean() - a.mean()), len(a) + len(b) - 2
    noise = max(NOISE_MIN, math.sqrt((a.var() * len(a) + b.var() * len(b)) / max(1, freedom)))
    error = noise * math.sqrt(1 / len(a) + 1 / len(b))
    differs = freedom and Estimate(rise, error, freedom).p_differs * tests < PAGE_ALPHA
    old_level, new_level = (track.level_of(span) for track, span in sides)
    yield new.step(old_level, new_level, ("worse" if rise > 0 else "better") if differs else "inconclusive")


def describe_splits(pairs: Sequence[tuple[Visit, Visit]], tracks: dict[Era, dict[str, Track]]) -> Iterator[Split]:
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


def lineages(eras: Sequence[Era], splits: Sequence[tuple[Visit, Visit]]) -> list[list[Era]]:
    """Eras that splits join are drawn as one series."""
    groups = {era: [era] for era in eras}
    for before, after in splits:
        joined = [era for era in eras if era in groups[before.era] or era in groups[after.era]]
        groups |= dict.fromkeys(joined, joined)
    return [group for era, group in groups.items() if era is group[0]]
