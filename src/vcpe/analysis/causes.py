"""Why a cell's worst frames were late: its traces, with what the counters add, summed by cause."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vcpe.analysis.groups import grouped
from vcpe.records.node_view import SHAPED, SHAPED_EF
from vcpe.records.run import TrialRecord
from vcpe.records.times import times_ns
from vcpe.records.trace import CauseKind, DelayShare, LateFrame
from vcpe.spec.functions import Shaper
from vcpe.spec.plan import Place
from vcpe.spec.units import DSCP_EF, WIRE_OVERHEAD_BYTES
from vcpe.store.folder import Run

SHAPERS_QUEUE = "the shaper's full queue"


class Cause(Place):
    kind: CauseKind
    name: str
    cpu: int | None
    frames: int
    worst_us: float  # its largest share of one frame's delay
    total_us: float


class Explained(NamedTuple):
    trial: TrialRecord
    frame: LateFrame


def _queued_ns(trial: TrialRecord, frame: LateFrame, shapers: Sequence[Shaper]) -> int:
    """What a queue that overflowed can hold, and no more than one frame in a hundred really waited."""
    is_ef = frame.dscp == DSCP_EF
    reason = SHAPED_EF if is_ef else SHAPED
    if not shapers or not any(it.direction == frame.direction and it.drops.get(reason) for it in trial.losses):
        return 0
    every = [it for it in trial.streams if (it.tenant, it.direction) == (frame.tenant, frame.direction)]
    shaper = min(shapers, key=lambda it: it.rate_bps(frame.direction))
    left_bps = shaper.rate_bps(frame.direction) - sum(it.wire_bps for it in every if it.dscp == DSCP_EF and not is_ef)
    longest = max(size for it in every if (it.dscp == DSCP_EF) == is_ef for size in it.sizes) + WIRE_OVERHEAD_BYTES
    holds_ns = 8e9 * (shaper.queue_frames + 1) * longest / max(left_bps, 1)
    return round(min(holds_ns, times_ns([it for it in every if it.name == frame.name]).get("latency_p99", 0)))


def _with_queue(frame: LateFrame, queued_ns: int) -> LateFrame:
    shares = []
    for share in frame.shares:
        taken_ns = min(share.ns, queued_ns) if share.kind == "unknown" else 0
        shares += [share.model_copy(update={"ns": share.ns - taken_ns})]
        shares += [DelayShare(kind="queue", name=SHAPERS_QUEUE, ns=taken_ns)]
    return frame.model_copy(update={"shares": tuple(sorted((it for it in shares if it.ns), key=lambda it: -it.ns))})


def explained_frames(run: Run) -> list[Explained]:
    """The worst first. Attempts that were set aside count too, since what spoiled them is a cause."""
    functions = {it.name: it.functions for it in run.record.campaign.topologies}
    found = [
        Explained(trial, _with_queue(frame, _queued_ns(trial, frame, shapers)))
        for trial in run.trials
        if trial.trace
        for shapers in [[it for it in functions[trial.topology] if isinstance(it, Shaper)]]
        for frame in trial.trace.frames
    ]
    return sorted(found, key=lambda it: -it.frame.delay_ns)


def _causes(frames: Sequence[Explained]) -> Iterator[Cause]:
    shares = [(it.trial, share) for it in frames for share in it.frame.shares]
    for own in grouped(shares, lambda it: (it[0].key, it[1].kind, it[1].name, it[1].cpu)).values():
        (trial, first), times_us = own[0], [share.ns / 1000 for _, share in own]
        figures = {"frames": len(own), "worst_us": max(times_us), "total_us": round(sum(times_us), 3)}
        yield Cause(**dict(trial.place), **first.model_dump(exclude={"ns"}), **figures)


def rank_causes(run: Run) -> tuple[Cause, ...]:
    return tuple(sorted(_causes(explained_frames(run)), key=lambda it: -it.total_us))
