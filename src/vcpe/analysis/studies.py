"""A published study, and how the cases of one of its findings make a verdict."""

import functools
import math
from collections.abc import Iterable, Sequence
from typing import Self

import yaml

from vcpe.model import Model
from vcpe.records.findings import Judged, Outcome
from vcpe.resources import resource

_BEST_FIRST: tuple[Outcome, ...] = ("held", "inconclusive", "did not hold")


class Finding(Model):
    title: str
    test: str  # our reading of it, in words

    def judged(self, cases: Sequence[Outcome], values: Iterable[float], rounds_needed: float = math.inf) -> Judged:
        """It holds when every case does, and does not when one does not."""
        return Judged(
            title=self.title,
            test=self.test,
            outcome=max(cases, key=_BEST_FIRST.index) if cases else "not run",
            cases={outcome: cases.count(outcome) for outcome in _BEST_FIRST if outcome in cases},
            values=tuple(values),
            rounds_needed=math.ceil(rounds_needed) if rounds_needed < math.inf else None,
        )


class Study(Model):
    source: str
    note: str

    @classmethod
    @functools.cache
    def load(cls, name: str) -> Self:
        return cls(**yaml.safe_load(resource(f"benchmarks/published/{name}.yml").read_bytes()))
