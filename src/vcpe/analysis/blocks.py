"""A soak's samples: blocks of its valid intervals, long enough to be nearly independent."""

import math
import statistics
from collections.abc import Iterable, Sequence

from vcpe.campaign.gates import METRICS, ROUNDS_FOR_INTERVAL
from vcpe.measure.results import Interval
from vcpe.store.records import TrialRecord

BLOCKS_MAX = 10
_MEMORIES_PER_BLOCK = 5


def _valid_intervals(attempts: Iterable[TrialRecord]) -> list[Interval]:
    return [
        interval for trial in attempts if trial.valid for interval in trial.intervals if not interval.invalid_reasons
    ]


def _figure_us(intervals: Sequence[Interval], metric: str) -> float:
    """Of the worse stream: a maximum is the largest, and any other figure the mean of the intervals'."""
    join = max if metric.endswith("max") else statistics.fmean
    streams = zip(*(interval.streams for interval in intervals), strict=True)
    found = [[value for it in stream if (value := it.figures_ns.get(metric))] for stream in streams]
    return round(max((join(values) for values in found if values), default=0) / 1000, 3)


def _memory(intervals: Sequence[Interval]) -> float:
    """How many intervals count as one, by the correlation of each one's mean with the next's."""
    logs = [math.log(mean) for interval in intervals if (mean := _figure_us([interval], "latency_mean"))]
    try:
        alike = statistics.correlation(logs[:-1], logs[1:])
    except statistics.StatisticsError:
        return 1
    return (1 + alike) / max(1 - alike, 1e-9)


def block_count(cells: Iterable[Sequence[TrialRecord]]) -> int:
    """One for all the cells that are compared, since a longer block has a higher maximum."""
    soaks = [found for attempts in cells if len(found := _valid_intervals(attempts)) >= ROUNDS_FOR_INTERVAL]
    counts = [int(len(soak) / max(1, _MEMORIES_PER_BLOCK * (_memory(soak) - 1))) for soak in soaks]
    return max(ROUNDS_FOR_INTERVAL, min([BLOCKS_MAX, *counts]))


def blocks_us(attempts: Sequence[TrialRecord], count: int) -> dict[str, tuple[float, ...]]:
    intervals = _valid_intervals(attempts)
    if len(intervals) < count:
        return {}
    blocks = [intervals[len(intervals) * at // count : len(intervals) * (at + 1) // count] for at in range(count)]
    found = {str(metric): tuple(filter(None, (_figure_us(block, metric) for block in blocks))) for metric in METRICS}
    return {metric: values for metric, values in found.items() if values}
