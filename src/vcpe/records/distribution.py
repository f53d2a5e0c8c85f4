"""Distributions of nanoseconds: exact count, minimum, mean and maximum, and an HdrHistogram."""

import base64
import ctypes
import functools
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, Self

from hdrh.codec import HdrHistogramEncoder, add_array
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


@functools.cache
def bucket_edges_ns() -> list[int]:
    histogram = new_histogram()
    return [histogram.get_value_from_index(index) for index in range(histogram.counts_len + 1)]


def added_counts(parts: Iterable[Distribution]) -> tuple[int, list[int]]:
    """The first bucket that has any, and the counts from there to the last.

    Without an HdrHistogram for each: one refers to itself, and so keeps its 36 KB until the collector runs.
    """
    size = len(bucket_edges_ns()) - 1
    totals, first, last = (ctypes.c_uint64 * size)(), size, 0
    for part in parts:
        payload = HdrHistogramEncoder.decode(part.histogram)
        found = payload.init_counts(size)
        add_array(ctypes.addressof(totals), ctypes.addressof(payload.counts), size, 8)
        first, last = min(first, max(0, found["min_nonzero_index"])), max(last, found["max_nonzero_index"] + 1)
    return first, memoryview(totals).cast("B").cast("Q")[first:last].tolist()


def totals(parts: Sequence[Distribution]) -> dict[str, Any]:
    """The exact figures of several taken together."""
    count = sum(part.count for part in parts)
    extremes = {"min_ns": min(part.min_ns for part in parts), "max_ns": max(part.max_ns for part in parts)}
    return {"count": count, "mean_ns": sum(part.mean_ns * part.count for part in parts) / count, **extremes}


def add_distributions(parts: Iterable[Distribution | None]) -> Distribution | None:
    if not (found := [part for part in parts if part]):
        return None
    first, counts = added_counts(found)
    buckets = (it for it in zip(bucket_edges_ns()[first:], counts, strict=False) if it[1])
    return Distribution(**totals(found), histogram=encode_buckets(buckets))
