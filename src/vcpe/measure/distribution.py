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


def add_distributions(parts: Iterable[Distribution | None]) -> Distribution | None:
    if not (found := [part for part in parts if part]):
        return None
    histogram, count = new_histogram(), sum(part.count for part in found)
    for part in found:
        histogram.decode_and_add(part.histogram)
    return Distribution(
        count=count,
        min_ns=min(part.min_ns for part in found),
        mean_ns=sum(part.mean_ns * part.count for part in found) / count,
        max_ns=max(part.max_ns for part in found),
        histogram=histogram.encode().decode(),
    )
