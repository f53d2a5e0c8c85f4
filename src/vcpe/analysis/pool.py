"""Statistics of one or more distributions taken together."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vcpe.measure.distribution import Distribution, new_histogram

PERCENTILES = {"p50": 50, "p90": 90, "p99": 99, "p99_9": 99.9, "p99_99": 99.99}
# With fewer frames beyond it, a percentile is little more than the maximum.
FRAMES_BEYOND_MIN = 10


@functools.cache
def _bucket_middles_ns() -> NDArray[np.float64]:
    histogram = new_histogram()
    lowest = np.array([histogram.get_value_from_index(index) for index in range(histogram.counts_len + 1)])
    return np.asarray((lowest[:-1] + lowest[1:] - 1) / 2)


@dataclass(frozen=True)
class Pool:
    count: int
    min_ns: int
    mean_ns: float
    max_ns: int
    cumulative: NDArray[np.uint64]

    @classmethod
    def of(cls, distributions: Sequence[Distribution]) -> "Pool":
        return cls._of(tuple(distributions))

    @classmethod
    @functools.lru_cache(maxsize=16)  # a cell's figures ask for the same few, one after another
    def _of(cls, distributions: tuple[Distribution, ...]) -> "Pool":
        histogram = new_histogram()
        for distribution in distributions:
            histogram.decode_and_add(distribution.histogram)
        count = sum(distribution.count for distribution in distributions)
        return cls(
            count=count,
            min_ns=min(distribution.min_ns for distribution in distributions),
            mean_ns=sum(distribution.mean_ns * distribution.count for distribution in distributions) / count,
            max_ns=max(distribution.max_ns for distribution in distributions),
            cumulative=np.ctypeslib.as_array(histogram.counts).cumsum(),
        )

    def _rank(self, percent: float) -> int:
        return max(1, math.ceil(round(self.count * percent / 100, 6)))

    def percentile_ns(self, percent: float) -> float:
        """By nearest rank. The middle of a bucket is within 0.4 % of every value in it."""
        middle = _bucket_middles_ns()[self.cumulative.searchsorted(self._rank(percent))]
        return float(min(max(middle, self.min_ns), self.max_ns))

    def percentiles_ns(self, percents: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.array([self.percentile_ns(percent) for percent in percents.tolist()])

    def count_above(self, limit_ns: float) -> int:
        if limit_ns >= self.max_ns:
            return 0
        within = int(_bucket_middles_ns().searchsorted(limit_ns, "right"))
        return self.count - int(self.cumulative[max(0, within - 1)])

    def is_thin(self, percent: float) -> bool:
        return self.count - self._rank(percent) < FRAMES_BEYOND_MIN

    def figure_us(self, name: str, lost: float = 0) -> float:
        """`lost` is the share of frames that count as later than any other."""
        if name in PERCENTILES and PERCENTILES[name] <= 100 * (1 - lost):
            return round(self.percentile_ns(PERCENTILES[name] / (1 - lost)) / 1000, 3)
        if lost:
            return math.inf
        found_ns = pdv_ns(self) if name == "pdv" else getattr(self, f"{name}_ns")
        return round(found_ns / 1000, 3)


def pdv_ns(latency: Pool) -> float:
    """RFC 5481, summarised as Y.1541 does."""
    return latency.percentile_ns(99.9) - latency.min_ns


def frames_needed(name: str) -> int:
    """For a figure not to be thin."""
    percent = PERCENTILES.get("p99_9" if name == "pdv" else name)
    return round(100 * FRAMES_BEYOND_MIN / (100 - percent)) if percent else 0
