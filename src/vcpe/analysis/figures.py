"""The value of each metric, for a stream and for a cell. docs/metrics.md defines them."""

import math
import statistics
from collections.abc import Callable

from vcpe.analysis.evidence import Evidence, StreamEvidence
from vcpe.analysis.outages import availability_percent
from vcpe.analysis.voice import Voice, rate_call
from vcpe.records.measurement import FoundRate
from vcpe.records.run import TrialRecord
from vcpe.spec.metrics import METRICS, PERCENTILES, RATES, SHARES, Metric

Figures = dict[str, float]  # by metric; one that has no value is left out


def _of_received(stream: StreamEvidence, count: str) -> float | None:
    if not any(part.summed and part.summed.received for part in stream.parts):
        return None
    return stream.share_percent(lambda it: getattr(it.summed, count, 0), lambda it: getattr(it.summed, "received", 0))


_SHARES: dict[str, Callable[[StreamEvidence], float | None]] = {
    "loss": lambda stream: stream.loss_percent,
    "reordering": lambda stream: _of_received(stream, "reordered"),
    "duplicates": lambda stream: _of_received(stream, "duplicates"),
    "availability": availability_percent,
}


def call_of(stream: StreamEvidence, source: str = "latency") -> Voice | None:
    pool = stream.pool(source)
    return rate_call(pool, stream.loss_percent) if pool else None


def _scores(stream: StreamEvidence) -> Figures:
    if call := call_of(stream):
        return call.scores
    return {"mos": 1, "r_factor": 0} if any(part.valid for part in stream.parts) or stream.loss_percent == 100 else {}


def _shares(stream: StreamEvidence) -> Figures:
    return {it.name: value for it in SHARES if (value := _SHARES[it.name](stream)) is not None}


def stream_figures(stream: StreamEvidence) -> Figures:
    return stream.times_us | _shares(stream) | _scores(stream)


def found_rates(cell: Evidence, metric: Metric) -> list[tuple[FoundRate, TrialRecord]]:
    return [(getattr(trial.search, metric.name), trial) for trial in cell.attempts if trial.search and trial.valid]


def cell_figures(cell: Evidence) -> Figures:
    """Each is the worse direction's, so no maximum hides behind a better mean. A rate is the rounds' median."""
    each = [*(it.times_us for it in cell.directions), *(_shares(it) | _scores(it) for it in cell.streams)]
    worst: Figures = {}
    for name, value in (found for figures in each for found in figures.items()):
        if name not in worst or (value < worst[name]) == METRICS[name].higher_is_better:
            worst[name] = value
    for metric in RATES:
        if rates := found_rates(cell, metric):
            worst[metric.name] = statistics.median(round(rate.pps or 0, 1) for rate, _ in rates)
    return worst


def judged_figure(stream: StreamEvidence, metric: Metric) -> float | None:
    """The frames of a heavy loss are later than any limit, so a time that falls among them is infinite."""
    if metric.unit != "us":
        return _SHARES[metric.name](stream) if metric.is_share else _scores(stream).get(metric.name)
    if not stream.lost_heavily or metric.name == "latency_min":
        return stream.times_us.get(metric.name)
    arrived_percent = 100 - stream.loss_percent
    if (percent := PERCENTILES.get(metric.statistic, 100)) > arrived_percent:
        return -math.inf if metric.higher_is_better else math.inf
    pool = stream.pool(metric.source)
    return round(pool.percentile_ns(100 * percent / arrived_percent) / 1000, 3) if pool else None


def figure_from_due(stream: StreamEvidence, metric: Metric) -> float | None:
    """What a figure of the latency would be, had each frame left when it was due."""
    if metric.unit == "score":
        call = call_of(stream, "due_latency")
        return call.scores[metric.name] if call else None
    pool = stream.pool("due_latency") if metric.source == "latency" else None
    return round(pool.figure_ns(metric.statistic) / 1000, 3) if pool else None
