"""Cells: everything measured for one profile, topology and frame profile."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from vcpe.analysis.pool import PERCENTILES, Pool
from vcpe.analysis.voice import Voice, pdv_ns, rate_call
from vcpe.campaign.campaign import DIRECTIONS, Direction
from vcpe.measure.hops import HopLoss
from vcpe.measure.results import Measurement, StreamResult
from vcpe.measure.soak import add_rtp_jitter
from vcpe.model import Model
from vcpe.store.records import CellRounds, TrialRecord
from vcpe.text import UNKNOWN

Quantity = Literal["latency", "jitter", "send_gap"]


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


def _directions(trials: Sequence[Measurement]) -> list[list[StreamResult]]:
    return [[it for trial in trials for it in trial.streams if it.direction == direction] for direction in DIRECTIONS]


def latency_pools(trials: Sequence[Measurement]) -> list[tuple[Pool, list[StreamResult]]]:
    timed = [([it.latency for it in streams if it.latency], streams) for streams in _directions(trials)]
    return [(Pool.of(found), streams) for found, streams in timed if found]


def _variation(pools: list[tuple[Pool, list[StreamResult]]]) -> Variation | None:
    streams = [stream for _, found in pools for stream in found]
    rises, falls = (
        [it.ipdv_rises for it in streams if it.ipdv_rises],
        [it.ipdv_falls for it in streams if it.ipdv_falls],
    )
    ipdv = [
        *(ns for it in rises for ns in (it.min_ns, it.max_ns)),
        *(-ns for it in falls for ns in (it.min_ns, it.max_ns)),
    ]
    rtp = [jitter for _, found in pools if (jitter := add_rtp_jitter(found))]
    if not (ipdv and rtp):
        return None
    figures_ns = {
        "pdv": max(pdv_ns(pool) for pool, _ in pools),
        **{"ipdv_min": min(ipdv), "ipdv_max": max(ipdv)},
        **{"rtp_jitter_mean": max(it.mean_ns for it in rtp), "rtp_jitter_max": max(it.max_ns for it in rtp)},
    }
    return Variation(**{name: round(ns / 1000, 3) for name, ns in figures_ns.items()})


def _voice(pools: list[tuple[Pool, list[StreamResult]]]) -> Voice | None:
    calls = [rate_call(pool, sum(it.sent for it in found), sum(it.lost for it in found)) for pool, found in pools]
    if not calls:
        return None
    budgets = {
        "g114_percent": max(call.g114_percent for call in calls),
        "y1541_class_0": all(call.y1541_class_0 for call in calls),
    }
    return min(calls, key=lambda call: call.r).model_copy(update=budgets)


def worse_direction(trials: Sequence[Measurement], quantity: Quantity) -> Statistics | None:
    """Each figure is the higher of the two directions', so no maximum hides behind a better mean."""
    pools = []
    for streams in _directions(trials):
        if found := [distribution for stream in streams if (distribution := getattr(stream, quantity))]:
            pools.append(Pool.of(found))
    if not pools:
        return None
    figures_ns = {
        "min": max(pool.min_ns for pool in pools),
        "mean": max(pool.mean_ns for pool in pools),
        "max": max(pool.max_ns for pool in pools),
        **{name: max(pool.percentile_ns(percent) for pool in pools) for name, percent in PERCENTILES.items()},
    }
    thin = [name for name, percent in PERCENTILES.items() if any(pool.is_thin(percent) for pool in pools)]
    return Statistics(**{name: round(ns / 1000, 3) for name, ns in figures_ns.items()}, thin=tuple(thin))


def _losses(trials: Sequence[TrialRecord]) -> tuple[HopLoss, ...]:
    by_hop: dict[tuple[Direction, str], list[HopLoss]] = {}
    for loss in (loss for trial in trials for loss in trial.losses):
        by_hop.setdefault((loss.direction, loss.place), []).append(loss)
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


def build_cell(
    attempts: Sequence[TrialRecord], rounds_us: dict[str, tuple[float, ...]], floor_us: Statistics | None
) -> Cell:
    valid = [trial for trial in attempts if trial.valid]
    streams = [stream for trial in valid for stream in trial.streams]
    first = (valid or attempts)[0]
    latency_us, pools = worse_direction(valid, "latency"), latency_pools(valid)
    if latency_us and floor_us:
        near = tuple(name for name in FIGURES if getattr(latency_us, name) <= floor_us.p99)
        latency_us = latency_us.model_copy(update={"near_floor": near})
    return Cell(
        profile=first.profile,
        topology=first.topology,
        frame=first.frame,
        factors=first.factors,
        rounds_us=rounds_us,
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
        variation_us=_variation(pools),
        voice=_voice(pools),
        losses=_losses(valid),
    )
