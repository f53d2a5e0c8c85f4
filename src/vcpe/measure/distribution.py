"""Distributions of nanoseconds: exact count, minimum, mean and maximum, and an HdrHistogram."""

from collections.abc import Iterable
from typing import Any

from hdrh.histogram import HdrHistogram

from vcpe.model import Model

# The tester's buckets are those of this histogram (benchmarks/tester/histogram.h).
_HIGHEST_NS = 2**42
_SIGNIFICANT_DIGITS = 2


def new_histogram() -> Any:
    return HdrHistogram(1, _HIGHEST_NS, _SIGNIFICANT_DIGITS)


def encode_buckets(buckets: Iterable[tuple[int, int]]) -> str:
    histogram = new_histogram()
    for lowest_ns, count in buckets:
        histogram.record_value(lowest_ns, count)
    return str(histogram.encode().decode())


class Distribution(Model):
    count: int
    min_ns: int
    mean_ns: float
    max_ns: int
    histogram: str  # HdrHistogram's V2 encoding, compressed, in base64
