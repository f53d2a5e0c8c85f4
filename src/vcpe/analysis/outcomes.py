"""Whether a published finding held."""

from collections.abc import Collection
from typing import Literal

Outcome = Literal["held", "did not hold", "inconclusive", "not run"]
BEST_FIRST: tuple[Outcome, ...] = ("held", "inconclusive", "did not hold")


def overall(cases: Collection[Outcome]) -> Outcome:
    """It holds when every case does, and does not when one does not."""
    return max(cases, key=BEST_FIRST.index) if cases else "not run"
