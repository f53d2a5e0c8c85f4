"""Whether a candidate's rounds show it within the SLA, beyond it, or neither. docs/tune.md has the rules."""

import math
import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

from scipy.special import stdtrit

from vcpe.spec.gates import ROUNDS_FOR_INTERVAL

Decision = Literal["open", "passed", "failed", "undecided"]

_PASS_RISK = 0.1  # at each look; a winner has to pass twice, on different rounds
_DROP_RISK = 0.01
# Before a candidate has rounds enough to tell, they are taken to vary this much, with the weight of so many.
_USUAL_SPREAD, _USUAL_WEIGHT = 0.25, 4


class Rounds(NamedTuple):
    least: int  # for a pass
    most: int

    @property
    def looks(self) -> list[int]:
        """After how many rounds a candidate is judged."""
        looks = [1, 2, self.least]
        while looks[-1] < self.most:
            looks.append(min(2 * looks[-1], self.most))
        return looks

    def after(self, done: int) -> int:
        return next((it for it in self.looks if it > done), done)


class Showing(NamedTuple):
    """What all of a candidate's rounds show."""

    rounds: int
    excesses: Sequence[Sequence[float]]  # for each check and valid round: the logarithm of its figure over its limit
    gates: Literal["passed", "failed", "undecided"]  # as a run of these rounds would have them
    is_final: bool = False  # no further round can change that


def _is_within(excesses: Sequence[float]) -> bool:
    if (count := len(excesses)) < ROUNDS_FOR_INTERVAL:
        return False
    mean, squares = _moments(excesses)
    return bool(mean + stdtrit(count - 1, 1 - _PASS_RISK) * math.sqrt(squares / (count - 1) / count) <= 0)


def _is_beyond(excesses: Sequence[float]) -> bool:
    """Never on one round, which a stall of the host can spoil."""
    if (count := len(excesses)) < 2:
        return False
    mean, squares = _moments(excesses)
    freedom = _USUAL_WEIGHT + count - 1
    variance = (_USUAL_WEIGHT * _USUAL_SPREAD**2 + squares) / freedom
    return bool(mean > stdtrit(freedom, 1 - _DROP_RISK) * math.sqrt(variance / count))


def _moments(values: Sequence[float]) -> tuple[float, float]:
    mean = statistics.fmean(values)
    return mean, math.fsum((it - mean) ** 2 for it in values)


def decide(shown: Showing, allowed: Rounds) -> Decision:
    if shown.rounds not in allowed.looks:
        return "open"
    if shown.gates == "failed" and (shown.is_final or any(map(_is_beyond, shown.excesses))):
        return "failed"
    is_within = shown.rounds >= allowed.least and all(map(_is_within, shown.excesses))
    if is_within and shown.gates == "passed":
        return "passed"
    # With a typical round within the limits, what keeps the gates from passing is in the other rounds, and stays.
    is_stuck = (
        is_within and shown.rounds >= 2 * allowed.least if shown.gates == "failed" else is_within and shown.is_final
    )
    is_stuck |= shown.rounds >= allowed.least and not all(shown.excesses)
    if shown.rounds >= allowed.most or is_stuck:
        return "failed" if shown.gates == "failed" else "undecided"
    return "open"
