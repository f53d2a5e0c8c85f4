"""Distributions of nanoseconds: exact count, minimum, mean and maximum, and an HdrHistogram."""

import base64
import zlib
from collections.abc import Iterable
from typing import Any, Self

from hdrh.histogram import HdrHistogram
from pydantic import model_validator

from vcpe.model import Model

# The tester's buckets are those of this histogram (benchmarks/tester/histogram.h).
_HIGHEST_NS = 2**42
_SIGNIFICANT_DIGITS = 2
_HEADER_BYTES = 8  # before an encoding's compressed part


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

    @model_validator(mode="after")
    def _is_intact(self) -> Self:
        """By zlib's checksum, which costs a small part of what decoding does."""
        try:
            zlib.decompress(base64.b64decode(self.histogram, validate=True)[_HEADER_BYTES:])
        except zlib.error as error:
            raise ValueError(f"the histogram is damaged: {error}") from None
        if self.count < 1 or not self.min_ns <= round(self.mean_ns) <= self.max_ns:
            raise ValueError("the count, minimum, mean and maximum contradict each other")
        return self

    def percentile_ns(self, percent: float) -> float:
        histogram = new_histogram()
        histogram.decode_and_add(self.histogram)
        return float(min(max(histogram.get_value_at_percentile(percent), self.min_ns), self.max_ns))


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
