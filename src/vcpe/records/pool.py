"""Statistics of one or more distributions taken together."""

import bisect
import functools
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

from vcpe.records.distribution import Distribution, added_counts, bucket_edges_ns, totals
from vcpe.spec.metrics import PERCENTILES

# With fewer frames beyond it, a percentile is little more than the maximum.
FRAMES_BEYOND_MIN = 10


@functools.cache
def _bucket_middles_ns() -> list[float]:
    return [(low + high - 1) / 2 for low, high in itertools.pairwise(bucket_edges_ns())]


@dataclass(frozen=True)
class Pool:
    count: int
    min_ns: int
    mean_ns: float
    max_ns: int
    first_bucket: int
    cumulative: Sequence[int]  # from that bucket on

    @classmethod
    def of(cls, distributions: Sequence[Distribution]) -> "Pool":
        return cls._of(tuple(distributions))

    @classmethod
    @functools.lru_cache(maxsize=128)  # a cell's figures and its curves ask for the same few
    def _of(cls, distributions: tuple[Distribution, ...]) -> "Pool":
        first, counts = added_counts(distributions)
        return cls(**totals(distributions), first_bucket=first, cumulative=list(itertools.accumulate(counts)))

    def _rank(self, percent: float) -> int:
        return max(1, math.ceil(round(self.count * percent / 100, 6)))

    def percentile_ns(self, percent: float) -> float:
        """By nearest rank. The middle of a bucket is within 0.4 % of every value in it."""
        middle = _bucket_middles_ns()[self.first_bucket + bisect.bisect_left(self.cumulative, self._rank(percent))]
        return float(min(max(middle, self.min_ns), self.max_ns))

    def count_above(self, limit_ns: float) -> int:
        if limit_ns >= self.max_ns:
            return 0
        within = min(bisect.bisect_right(_bucket_middles_ns(), limit_ns) - self.first_bucket, len(self.cumulative))
        return self.count - (self.cumulative[within - 1] if within > 0 else 0)

    def is_thin(self, percent: float) -> bool:
        return self.count - self._rank(percent) < FRAMES_BEYOND_MIN

    def figure_ns(self, statistic: str) -> float:
        if statistic in PERCENTILES:
            return self.percentile_ns(PERCENTILES[statistic])
        if statistic == "pdv":
            # RFC 5481, summarised as Y.1541 does.
            return self.percentile_ns(99.9) - self.min_ns
        return float(getattr(self, f"{statistic}_ns"))


def frames_needed(statistic: str) -> int:
    """For a figure not to be thin."""
    percent = PERCENTILES.get("p99_9" if statistic == "pdv" else statistic)
    return round(100 * FRAMES_BEYOND_MIN / (100 - percent)) if percent else 0
