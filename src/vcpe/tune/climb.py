"""The search for a capacity: doubling until a level does not pass, and then halving the gap."""

from collections.abc import Sequence
from typing import NamedTuple

from vcpe.tune.decision import Rounds
from vcpe.tune.entries import Advance, Candidate


class Bracket(NamedTuple):
    """Places on a ladder, which is one profile at each level."""

    held: int  # the highest that passed, below the next; -1 for none
    broken: int  # the lowest that did not; the ladder's length for none


def bracket(ladder: Sequence[Candidate]) -> Bracket:
    broken = next((at for at, it in enumerate(ladder) if it.state in ("failed", "undecided", "refused")), len(ladder))
    return Bracket(max((at for at in range(broken) if ladder[at].search.decision == "passed"), default=-1), broken)


def _value(it: Candidate) -> float:
    return (it.level and it.level.value) or 0


def next_move(ladder: Sequence[Candidate], allowed: Rounds, hurry: bool) -> Advance | None:
    """In a `hurry`, the level that has held so far is confirmed before any other is tried."""
    held, broken = bracket(ladder)
    if held >= 0 and ladder[held].state == "passed" and (hurry or broken == held + 1):
        return Advance(ladder[held], max(allowed.least, allowed.after(ladder[held].confirmation.rounds)))
    if not (gap := ladder[held + 1 : broken]):
        return None
    if begun := [it for it in gap if it.state == "open"]:
        chosen = begun[0]
    elif held < 0:
        chosen = gap[0]
    elif broken < len(ladder):
        chosen = gap[(len(gap) - 1) // 2]
    else:
        chosen = next((it for it in gap if _value(it) >= 2 * _value(ladder[held])), gap[-1])
    return Advance(chosen, max(2, allowed.after(chosen.search.rounds)))
