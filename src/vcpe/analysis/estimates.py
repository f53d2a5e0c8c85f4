"""Student's t on the rounds of a run, and Holm's correction across several tests."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scipy.special import stdtr, stdtrit

from vcpe.spec.gates import ROUNDS_FOR_INTERVAL

ALPHA = 0.05
POWER = 0.8


@dataclass(frozen=True)
class Estimate:
    mean: float
    error: float | None = None  # the standard error; None with too few rounds
    freedom: float = 0
    looks: int = 1  # how often it may be judged as rounds are added; each look gets its share of ALPHA

    @classmethod
    def paired(cls, differences: Sequence[float]) -> "Estimate":
        if (count := len(differences)) < ROUNDS_FOR_INTERVAL:
            return cls(statistics.fmean(differences))
        return cls(statistics.fmean(differences), math.sqrt(_variance_of_mean(differences)), count - 1)

    @classmethod
    def unpaired(cls, earlier: Sequence[float], later: Sequence[float]) -> "Estimate":
        """Welch's, since two runs need not be equally noisy."""
        mean = statistics.fmean(later) - statistics.fmean(earlier)
        if min(len(earlier), len(later)) < ROUNDS_FOR_INTERVAL:
            return cls(mean)
        a, b = _variance_of_mean(earlier), _variance_of_mean(later)
        spread = a**2 / (len(earlier) - 1) + b**2 / (len(later) - 1)
        return cls(mean, math.sqrt(a + b), (a + b) ** 2 / spread if spread else len(later) - 1)

    def looked_at(self, looks: int) -> "Estimate":
        return replace(self, looks=looks)

    @property
    def interval(self) -> tuple[float, float] | None:
        if self.error is None:
            return None
        half = float(stdtrit(self.freedom, 1 - ALPHA / 2 / self.looks)) * self.error
        return self.mean - half, self.mean + half

    def p_above(self, limit: float) -> float:
        """One-sided: how likely a mean this high is when the truth lies at the limit."""
        if not self.error:
            return float(self.error is None or self.mean <= limit + 1e-12)
        return min(1, self.looks * float(stdtr(self.freedom, (limit - self.mean) / self.error)))

    def is_below(self, limit: float) -> bool:
        """Whether its one-sided upper bound is."""
        if self.error is None:
            return False
        return self.mean + float(stdtrit(self.freedom, 1 - ALPHA / self.looks)) * self.error <= limit + 1e-12

    @property
    def p_differs(self) -> float:
        return min(1, 2 * replace(self, mean=abs(self.mean)).p_above(0))

    def detectable(self, one_sided_alpha: float = ALPHA / 2) -> float | None:
        """The distance at which a test finds four changes in five."""
        if self.error is None:
            return None
        errors = stdtrit(self.freedom, 1 - one_sided_alpha / self.looks) + stdtrit(self.freedom, POWER)
        return float(errors) * self.error


def _variance_of_mean(values: Sequence[float]) -> float:
    mean = statistics.fmean(values)
    return math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1) / len(values)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted, so that the chance of any false one at or below ALPHA is at most ALPHA."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = max(highest, min(1, (len(p_values) - rank) * p_values[index]))
    return adjusted


def exp(log: float | None) -> float | None:
    """Three wild rounds can give a logarithm that overflows."""
    return None if log is None else math.exp(min(log, 700))
