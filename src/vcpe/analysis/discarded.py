"""Whether an attempt that was set aside breaks a limit by its own figure, with the tester not shown to be the cause."""

import math
from collections.abc import Iterator

from vcpe.analysis.evidence import Evidence, Part
from vcpe.analysis.voice import rate_call
from vcpe.measure.validity import CLOCK_STEP_MAX_NS
from vcpe.records.measurement import IntervalStream, StreamResult
from vcpe.records.pool import Pool
from vcpe.records.times import times_ns
from vcpe.spec.metrics import PERCENTILES, Metric


def discarded_figure(cell: Evidence, metric: Metric, limit: float) -> float | None:
    """The worst that is beyond the limit. Of a time that is below zero, both are its size."""
    parts = [part for stream in cell.streams for part in stream.discarded]
    if metric.unit == "us":
        return max((us for part in parts for us in _late_us(part, metric, limit, cell.replays)), default=None)
    # Their loss is in the valid attempts' score already.
    timed = [part.summed.latency for part in parts if part.summed and part.summed.latency and metric.unit == "score"]
    scores = [rate_call(Pool.of([latency]), 0).scores[metric.name] for latency in timed]
    return min((score for score in scores if score < limit), default=None)


def _late_us(part: Part, metric: Metric, limit_us: float, replays: bool) -> Iterator[float]:
    figures = [_at_most_us(brief, metric) for brief in part.briefs]
    if part.summed and (replays or not _is_testers_stall(part.summed, metric, 1000 * limit_us)):
        figures.append(round(abs(times_ns([part.summed]).get(metric.name, 0)) / 1000, 3))
    step_us = part.clock_step_ns / 1000 if part.clock_step_ns > CLOCK_STEP_MAX_NS else 0
    return (it for it in figures if it - step_us > limit_us)


def _at_most_us(brief: IntervalStream, metric: Metric) -> float:
    """Markov's inequality bounds a percentile by the mean. Mean jitter is at most twice the mean delay."""
    if not brief.latency_ns:
        return 0
    _, mean_ns, max_ns = brief.latency_ns
    if not metric.source.endswith("latency"):
        mean_ns, max_ns = 2 * mean_ns, brief.jitter_max_ns or 0
    beyond = 1 if metric.statistic == "mean" else 1 - PERCENTILES.get(metric.statistic, 100) / 100
    return min(max_ns, mean_ns / beyond if beyond else math.inf) / 1000


def _is_testers_stall(stream: StreamResult, metric: Metric, limit_ns: float) -> bool:
    """A tester that stops between stamping a frame and sending it delays that one frame, by a gap in its sending."""
    is_latency = metric.source == "latency"
    timed = stream.latency if is_latency else stream.jitter
    if not (timed and stream.send_gap) or stream.spacing != "even" or metric.source == "due_latency":
        return False
    pool, gaps, period_ns = Pool.of([timed]), Pool.of([stream.send_gap]), 1e9 / stream.pps
    limit_ns += pool.min_ns * (metric.statistic == "pdv")
    frames = gaps.count_above(2 * period_ns + limit_ns / 2) * (1 if is_latency else 2)
    return pool.count_above(limit_ns) <= frames and pool.max_ns - (gaps.max_ns - period_ns) <= limit_ns
