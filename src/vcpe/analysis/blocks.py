"""A soak's samples: blocks of its valid intervals, long enough to be nearly independent."""

import math
import statistics
from collections.abc import Iterable, Sequence

from vcpe.analysis.evidence import Evidence
from vcpe.records.measurement import Interval
from vcpe.records.run import TrialRecord
from vcpe.spec.gates import ROUNDS_FOR_INTERVAL
from vcpe.spec.metrics import METRICS, TIMES, Metric

BLOCKS_MAX = 10
_MEMORIES_PER_BLOCK = 5


def _valid_intervals(attempts: Iterable[TrialRecord]) -> list[Interval]:
    return [
        interval for trial in attempts if trial.valid for interval in trial.intervals if not interval.invalid_reasons
    ]


def _figures_us(intervals: Sequence[Interval], metrics: Iterable[Metric], streams: Iterable[int]) -> dict[str, float]:
    """Of the worse stream: a maximum is the largest, and any other figure the mean of the intervals'."""
    each = [[interval.streams[index].figures_ns for interval in intervals] for index in streams]
    found = {}
    for metric in metrics:
        join = metric.worst if metric.is_extreme else statistics.fmean
        values = [[value for figures in stream if (value := figures.get(metric.name))] for stream in each]
        if worst_ns := metric.worst(join(it) for it in values if it):
            found[metric.name] = round(worst_ns / 1000, 3)
    return found


def _memory(intervals: Sequence[Interval]) -> float:
    """How many intervals count as one, by the correlation of each one's mean with the next's."""
    means = [_figures_us([it], [METRICS["latency_mean"]], range(len(it.streams))) for it in intervals]
    logs = [math.log(us) for found in means for us in found.values()]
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


def blocks_us(cell: Evidence, count: int) -> dict[str, tuple[float, ...]]:
    intervals, streams = _valid_intervals(cell.attempts), [stream.parts[0].index for stream in cell.streams]
    if not 0 < count <= len(intervals):
        return {}
    blocks = [intervals[len(intervals) * at // count : len(intervals) * (at + 1) // count] for at in range(count)]
    each = [_figures_us(block, TIMES, streams) for block in blocks]
    return {it.name: found for it in TIMES if (found := tuple(block[it.name] for block in each if it.name in block))}
