"""A search's answer, as tune.json has it."""

import math
from collections.abc import Sequence

from vcpe.analysis.groups import grouped
from vcpe.model import Model
from vcpe.spec.levels import Level
from vcpe.tune import climb, race
from vcpe.tune.entries import Candidate
from vcpe.tune.lineup import Lineup


class Capacity(Model):
    name: str  # of a profile
    level: Level | None  # the highest that is confirmed
    at_least: bool  # the device was not shown to fail at the next
    next: Level | None
    because: str  # what gave way there, or why that is not known


class TuneResult(Model):
    campaign: str
    winner: dict[str, object] | None  # its knobs
    confirmed: bool
    name: str | None  # these two of the winner
    level: Level | None
    is_complete: bool  # going on would change nothing
    trials: int
    capacities: tuple[Capacity, ...]
    candidates: tuple[Candidate, ...]

    @property
    def best(self) -> Candidate | None:
        return next((it for it in self.candidates if (it.name, it.level) == (self.name, self.level)), None)

    @property
    def nearest(self) -> Candidate | None:
        """One that only lacks its confirmation is nearer than any that fell short."""

        def distance(it: Candidate) -> tuple[bool, bool, float]:
            share = it.newest.share_of_limit
            return it.state != "passed", it.state == "failed", math.inf if share is None else share

        return min((it for it in self.candidates if it.search.rounds), key=distance, default=None)


def ladders(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    return list(grouped(candidates, lambda it: it.name).values())


def _why_not(it: Candidate) -> str:
    if it.refusal:
        return f"the lab has no room: {it.refusal.rstrip('.')}"
    if it.newest.is_tester_limited:
        return "the tester could not keep up"
    if it.state == "undecided":
        return f"it is undecided: {it.newest.gravest}"
    if it.state != "failed":
        return "nothing is decided yet"
    return it.newest.gravest + f"; most frames were lost {it.newest.lost_at}" * bool(it.newest.lost_at)


def _capacity(ladder: Sequence[Candidate]) -> tuple[Capacity, Candidate | None]:
    held = max((at for at in range(climb.bracket(ladder).broken) if ladder[at].state == "confirmed"), default=-1)
    found, after = ladder[held] if held >= 0 else None, ladder[held + 1] if held + 1 < len(ladder) else None
    capacity = Capacity(
        name=ladder[0].name,
        level=found and found.level,
        at_least=not after or after.state != "failed" or after.newest.is_tester_limited,
        next=after and after.level,
        because=_why_not(after) if after else "that is the most that the search may try",
    )
    return capacity, found


def conclude(lineup: Lineup, candidates: Sequence[Candidate]) -> TuneResult:
    capacities: Sequence[Capacity] = ()
    if lineup.ladder:
        each = ladders(candidates)
        capacities, found = zip(*map(_capacity, each), strict=True)
        held = grouped(filter(None, found), lambda it: (it.level and it.level.value) or 0)
        best = race.cheapest(held[max(held)]) if held else None
        is_complete = not any(climb.next_move(it, lineup.rounds, hurry=False) for it in each)
        candidates = [it for it in candidates if it.state != "untried"]
    else:
        best, is_complete = race.winner(candidates), not race.next_move(candidates, lineup.rounds, (), hurry=False)
    return TuneResult(
        campaign=lineup.whole.name,
        winner=best and best.knobs,
        confirmed=best is not None,
        name=best and best.name,
        level=best and best.level,
        is_complete=is_complete,
        trials=sum(it.search.trials + it.confirmation.trials for it in candidates),
        capacities=tuple(capacities),
        candidates=tuple(candidates),
    )
