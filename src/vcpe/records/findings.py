"""Whether a published finding held, as a summary has it."""

from typing import Literal

from vcpe.model import Model

Outcome = Literal["held", "did not hold", "inconclusive", "not run"]


class Judged(Model):
    title: str
    test: str
    outcome: Outcome
    cases: dict[Outcome, int]
    values: tuple[float, ...]
    rounds_needed: int | None = None  # to decide its inconclusive cases, if the estimates stay; None if none would
