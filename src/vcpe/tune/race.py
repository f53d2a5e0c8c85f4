"""The search for the cheapest candidate that passes: a race, in passes that allow ever more rounds.

Optimisers such as Optuna or SMAC take a constraint as known once it is measured. Here that is the open question.
"""

import math
from collections.abc import Iterable, Sequence

from vcpe.tune.decision import Rounds
from vcpe.tune.entries import Advance, Candidate

SAME_COST = 0.03  # CPU times as close as this are equal
_FIRST_ROUNDS_ERROR = 0.1


def _cost(it: Candidate) -> float:
    """One that has no cost yet may be the cheapest. One that passed without is the last choice."""
    return (math.inf if it.search.decision == "passed" else 0) if it.cpus is None else it.cpus


def cheapest(candidates: Iterable[Candidate]) -> Candidate | None:
    every = list(candidates)
    least = min(map(_cost, every), default=0)
    equal = (it for it in every if _cost(it) <= least * (1 + SAME_COST))
    return min(equal, key=lambda it: (it.search.reserved_cpus, _cost(it)), default=None)


def could_beat(it: Candidate, other: Candidate | None, allowed: Rounds) -> bool:
    if other is None:
        return True
    cost = _cost(it) / (1 + _FIRST_ROUNDS_ERROR * (it.search.rounds < allowed.least))
    if it.search.reserved_cpus < other.search.reserved_cpus:
        return cost <= _cost(other) * (1 + SAME_COST)
    return cost * (1 + SAME_COST) < _cost(other)


def winner(candidates: Iterable[Candidate]) -> Candidate | None:
    return cheapest(it for it in candidates if it.state == "confirmed")


def contenders(candidates: Sequence[Candidate], allowed: Rounds) -> list[Candidate]:
    """Those that were tried, and might still win."""
    best = winner(candidates)
    return [it for it in candidates if it.state in ("open", "passed") and could_beat(it, best, allowed)]


def next_move(candidates: Sequence[Candidate], allowed: Rounds, boot: tuple[bool, ...], hurry: bool) -> Advance | None:
    """`boot` is the node's. In a `hurry`, those that were tried are decided before any more are tried."""
    untried = [it for it in candidates if it.state == "untried"]
    first = Advance(min(untried, key=lambda it: (it.boot != boot, it.boot)), 1) if untried else None
    if first and not hurry:
        return first
    running = contenders(candidates, allowed)
    for look in allowed.looks[2:]:
        leader = cheapest(it for it in running if it.state == "passed" and it.confirmation.rounds < look)
        behind = [it for it in running if it.state == "open" and it.search.rounds < look]
        if due := [it for it in behind if could_beat(it, leader, allowed)]:
            chosen = min(due, key=lambda it: (it.boot != boot, it.boot, _cost(it)))
            return Advance(chosen, allowed.after(chosen.search.rounds))
        if leader:
            return Advance(leader, max(allowed.least, allowed.after(leader.confirmation.rounds)))
    return first
