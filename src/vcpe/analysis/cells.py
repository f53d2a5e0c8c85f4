"""Cells: everything measured for one profile, topology and frame profile."""

import statistics
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from vcpe.analysis.evidence import Evidence, Part, StreamEvidence
from vcpe.analysis.figures import Figures, call_of, cell_figures, stream_figures
from vcpe.analysis.groups import grouped
from vcpe.analysis.outages import CellOutage, find_outages
from vcpe.analysis.voice import Voice
from vcpe.model import Model
from vcpe.records.audit import Costs
from vcpe.records.measurement import Measurement
from vcpe.records.node_view import SHAPED, HopLoss, Usage
from vcpe.records.pool import Pool
from vcpe.records.run import CellRounds, TrialRecord
from vcpe.records.times import pool_of
from vcpe.records.wan import flow_label
from vcpe.spec.metrics import PERCENTILES
from vcpe.text import UNKNOWN

Quantity = Literal["latency", "due_latency", "jitter", "send_gap"]


class Statistics(Model):
    """Microseconds."""

    min: float
    mean: float
    p50: float
    p90: float
    p99: float
    p99_9: float
    p99_99: float
    max: float
    thin: tuple[str, ...]  # percentiles with fewer than 10 frames beyond them
    near_floor: tuple[str, ...] = ()  # figures that the tester's own floor reaches at its 99th percentile


FIGURES = tuple(name for name, field in Statistics.model_fields.items() if field.annotation is float)


class Variation(Model):
    """The other measures of how delay varies, in microseconds."""

    pdv: float
    ipdv_min: float
    ipdv_max: float
    rtp_jitter_mean: float
    rtp_jitter_max: float


class Discarded(Model):
    """Of invalid attempts, and of the invalid intervals of valid ones."""

    attempts: int
    sent: int
    lost: int
    latency_max_us: float | None


class NamedStream(Model):
    name: str | None
    tenant: int | None = None
    direction: str
    receiver: str | None  # in a WAN
    is_call: bool = False

    @property
    def label(self) -> str:
        return flow_label(self.name, self.receiver) if self.name and self.receiver else self.name or ""

    @property
    def way(self) -> str:
        """A WAN's flows all go one way."""
        return self.label if self.receiver else f"{self.label} {self.direction}".lstrip()

    @property
    def title(self) -> str:
        return f"tenant {self.tenant} {self.way}" if self.tenant else self.way


class CellStream(NamedStream):
    rate_pps: float  # as offered; where a search sets it, the rounds' mean
    sent: int
    received: int
    lost: int
    discarded: Discarded
    loss_percent: float  # as a gate judges it: with what was discarded
    latency_us: Statistics | None
    jitter_us: Statistics | None
    figures: Figures


class Cell(CellRounds):
    datapath: str
    runtime: str
    router: str
    valid_trials: int
    invalid_trials: int
    sent: int
    received: int
    lost: int
    duplicates: int
    reordered: int
    latency_us: Statistics | None
    jitter_us: Statistics | None
    send_gap_us: Statistics | None
    variation_us: Variation | None
    voice: Voice | None
    losses: tuple[HopLoss, ...]
    lost_in_all: int  # with what was discarded
    shaped: int  # of those, the ones that a shaper dropped to hold its rate
    loss_percent: float  # of the worst stream
    discarded: Discarded
    streams: tuple[CellStream, ...]
    outages: tuple[CellOutage, ...]
    due_latency_us: Statistics | None
    other_load_percent: float | None  # in the valid trial that had most
    busy_trials: int
    usage: Usage | None
    reserved: Costs | None
    figures: Figures


def direction_pools(trials: Sequence[Measurement], quantity: Quantity) -> list[Pool]:
    ways = grouped((it for trial in trials for it in trial.streams), lambda stream: stream.way)
    return [pool for streams in ways.values() if (pool := pool_of(streams, quantity))]


def _voice(streams: Sequence[StreamEvidence]) -> Voice | None:
    calls = [call for stream in streams if (call := call_of(stream))]
    if not calls:
        return None
    if len(calls) < len(streams):
        calls.append(calls[0].model_copy(update={"r": 0, "mos": 1, "y1541_class_0": False}))
    budgets = {
        "g114_percent": max(call.g114_percent for call in calls),
        "y1541_class_0": all(call.y1541_class_0 for call in calls),
    }
    return min(calls, key=lambda call: call.r).model_copy(update=budgets)


def worse_direction(trials: Sequence[Measurement], quantity: Quantity) -> Statistics | None:
    """Each figure is the higher of the two directions', so no maximum hides behind a better mean."""
    return _statistics(direction_pools(trials, quantity))


def _statistics(pools: Sequence[Pool]) -> Statistics | None:
    if not pools:
        return None
    figures_ns = {name: max(pool.figure_ns(name) for pool in pools) for name in FIGURES}
    thin = [name for name, percent in PERCENTILES.items() if any(pool.is_thin(percent) for pool in pools)]
    return Statistics(**{name: round(ns / 1000, 3) for name, ns in figures_ns.items()}, thin=tuple(thin))


def mean_usage(valid: Sequence[TrialRecord]) -> Usage | None:
    """A part is given only where every trial measured it. Other load distorts them, so quiet trials go first."""
    if not (found := [it.usage for it in [it for it in valid if not it.is_busy] or valid if it.usage]):
        return None
    spans = [it.span_s for it in found]
    parts = {name: [getattr(it, name) for it in found] for name in Usage.model_fields}
    means = {name: None if None in own else round(statistics.fmean(own, spans), 4) for name, own in parts.items()}
    return Usage.model_validate(means | {"span_s": round(sum(spans), 3)})


def _losses(trials: Sequence[TrialRecord]) -> tuple[HopLoss, ...]:
    by_hop = grouped((loss for trial in trials for loss in trial.losses), lambda loss: (loss.direction, loss.place))
    totals = [
        HopLoss(
            direction=direction,
            place=place,
            frames=sum(loss.frames for loss in found),
            drops=sum((Counter(loss.drops) for loss in found), Counter()),
        )
        for (direction, place), found in by_hop.items()
    ]
    return tuple(sorted(totals, key=lambda loss: -loss.frames))


def _shaped(trial: TrialRecord) -> int:
    """The counters hold the warm-up too, so whatever they show of other causes is taken off."""
    dropped = {
        name.removesuffix(SHAPED): count for name, count in trial.counters.items() if name.endswith(f".drops.{SHAPED}")
    }
    others = sum(it.frames for it in trial.losses if SHAPED not in it.drops)
    others += sum(
        count for name, count in trial.counters.items() if name.startswith(tuple(dropped)) and not name.endswith(SHAPED)
    )
    lost = sum(it.lost for it in (*trial.streams, *trial.discarded_streams))
    return max(0, min(sum(dropped.values()), lost - others))


def _discarded(attempts: Sequence[TrialRecord], parts: Sequence[Part]) -> Discarded:
    intervals = [interval for trial in attempts if trial.valid for interval in trial.intervals]
    max_ns = max(filter(None, (part.max_ns for part in parts)), default=None)
    return Discarded(
        attempts=sum(not trial.valid for trial in attempts) + sum(bool(it.invalid_reasons) for it in intervals),
        sent=sum(part.sent for part in parts),
        lost=sum(part.lost for part in parts),
        latency_max_us=max_ns and max_ns / 1000,
    )


def _stream(attempts: Sequence[TrialRecord], stream: StreamEvidence) -> CellStream:
    latency_us, jitter_us = (_statistics(list(filter(None, [stream.pool(it)]))) for it in ("latency", "jitter"))
    return CellStream(
        name=stream.first.flow or stream.first.name,
        tenant=stream.first.tenant,
        is_call=stream.first.is_call,
        direction=stream.first.direction,
        receiver=stream.first.receiver,
        rate_pps=round(statistics.fmean(it.pps for it in stream.valid or [stream.first]), 1),
        sent=sum(it.sent for it in stream.valid),
        received=sum(it.received for it in stream.valid),
        lost=sum(it.lost for it in stream.valid),
        discarded=_discarded(attempts, stream.discarded),
        loss_percent=stream.loss_percent,
        latency_us=latency_us,
        jitter_us=jitter_us,
        figures=stream_figures(stream),
    )


def build_cell(evidence: Evidence, samples: CellRounds, floor_us: Statistics | None) -> Cell:
    attempts = evidence.attempts
    valid = [trial for trial in attempts if trial.valid]
    streams = [stream for trial in valid for stream in trial.streams]
    first = (valid or attempts)[0]
    discarded = _discarded(attempts, [part for stream in evidence.streams for part in stream.discarded])
    latency_us, figures = worse_direction(valid, "latency"), cell_figures(evidence)
    if latency_us and floor_us:
        near = tuple(name for name in FIGURES if getattr(latency_us, name) <= floor_us.p99)
        latency_us = latency_us.model_copy(update={"near_floor": near})
    return Cell(
        **dict(samples),
        datapath=first.audit.datapath or UNKNOWN,
        runtime=first.audit.runtime or UNKNOWN,
        router=first.audit.router or UNKNOWN,
        valid_trials=len(valid),
        invalid_trials=len(attempts) - len(valid),
        sent=sum(stream.sent for stream in streams),
        received=sum(stream.received for stream in streams),
        lost=sum(stream.lost for stream in streams),
        duplicates=sum(stream.duplicates for stream in streams),
        reordered=sum(stream.reordered for stream in streams),
        latency_us=latency_us,
        jitter_us=worse_direction(valid, "jitter"),
        send_gap_us=worse_direction(valid, "send_gap"),
        variation_us=Variation(**figures) if figures.keys() >= Variation.model_fields.keys() else None,
        voice=_voice(evidence.calls.streams),
        losses=_losses(attempts),
        lost_in_all=sum(stream.lost for stream in streams) + discarded.lost,
        shaped=sum(map(_shaped, attempts)),
        loss_percent=max((stream.loss_percent for stream in evidence.streams), default=0),
        discarded=discarded,
        streams=tuple(_stream(attempts, stream) for stream in evidence.streams),
        outages=tuple(outage for trial in attempts for outage in find_outages(trial)),
        due_latency_us=worse_direction(valid, "due_latency"),
        other_load_percent=max((it.other_load.percent for it in valid or attempts if it.other_load), default=None),
        busy_trials=sum(trial.is_busy for trial in valid),
        usage=mean_usage(valid),
        reserved=first.audit.costs,
        figures=figures,
    )
