"""Cells: everything measured for one profile, topology and frame profile."""

from collections.abc import Sequence
from typing import Literal

from vcpe.analysis.pool import PERCENTILES, Pool
from vcpe.campaign.campaign import DIRECTIONS
from vcpe.model import Model
from vcpe.store.records import TrialRecord
from vcpe.text import UNKNOWN

Quantity = Literal["latency", "jitter"]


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


class Cell(Model):
    profile: str
    topology: str
    frame: str
    factors: dict[str, str]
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


def worse_direction(trials: Sequence[TrialRecord], quantity: Quantity) -> Statistics | None:
    """Each figure is the higher of the two directions', so no maximum hides behind a better mean."""
    pools = []
    for direction in DIRECTIONS:
        streams = [stream for trial in trials for stream in trial.streams if stream.direction == direction]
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


def build_cell(attempts: Sequence[TrialRecord]) -> Cell:
    valid = [trial for trial in attempts if trial.valid]
    streams = [stream for trial in valid for stream in trial.streams]
    first = (valid or attempts)[0]
    return Cell(
        profile=first.profile,
        topology=first.topology,
        frame=first.frame,
        factors=first.factors,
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
        latency_us=worse_direction(valid, "latency"),
        jitter_us=worse_direction(valid, "jitter"),
    )
