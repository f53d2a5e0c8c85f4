"""An absolute limit, held against each stream of a cell. docs/gates.md has the rules."""

import math
from collections.abc import Iterator

from vcpe.analysis.answers import Check, Doubt, gaps, thinness, too_few
from vcpe.analysis.evidence import Evidence, StreamEvidence
from vcpe.text import significant


def judge_limit(check: Check, cell: Evidence) -> Check:
    return _loss(check, cell) if check.metric == "loss" else _delay(check, cell)


def _loss(check: Check, cell: Evidence) -> Check:
    if not (worst := max(cell.streams, key=lambda stream: stream.loss_percent, default=None)):
        return check.passed_unless(gaps(cell))
    check = check.but(value=worst.loss_percent, stream=worst.label)
    if worst.loss_percent > check.limit:
        return check.but(state="failed")
    # The rule of three: so many frames without a loss show the rate to be under the limit.
    needed = math.ceil(round(300 / check.limit, 6)) if check.limit else 0
    return check.passed_unless([*gaps(cell), *too_few(min(stream.sent for stream in cell.streams), needed)])


def heavy_loss_text(stream: StreamEvidence) -> str:
    return f"{stream.label} lost {significant(stream.loss_percent)} % of its frames, which are later than any limit"


def _delay(check: Check, cell: Evidence) -> Check:
    timed = [(figure, stream) for stream in cell.streams if (figure := stream.figure_us(check.metric)) is not None]
    over = [(figure, stream) for figure, stream in timed if figure > check.limit]
    proven = [(figure, stream) for figure, stream in over if (stream.quiet.figure_us(check.metric) or 0) > check.limit]
    if timed:
        figure, stream = max(proven or timed, key=lambda found: found[0])
        told = {"value": figure} if figure < math.inf else {"reason": heavy_loss_text(stream)}
        check = check.but(stream=stream.label, **told)
    if proven:
        return check.but(state="failed")
    doubts = [Doubt("it is broken only in trials on a busy machine", points_to_failure=True)] * bool(over)
    doubts += gaps(cell)
    if len(timed) < len(cell.streams):
        doubts.append(Doubt("no frame of a stream was timed", points_to_failure=True))
    if figure_us := cell.discarded_figure_us(check.metric, check.limit):
        doubts.append(Doubt(f"an attempt that was set aside had {significant(figure_us)} µs", points_to_failure=True))
    return check.passed_unless([*doubts, *_from_due(check, cell), *thinness(cell, check.metric)])


def _from_due(check: Check, cell: Evidence) -> Iterator[Doubt]:
    quantity, _, name = check.metric.partition("_")
    pools = [stream.pool("due_latency") for stream in cell.streams if quantity == "latency"]
    if (figure_us := max((pool.figure_us(name) for pool in pools if pool), default=0)) > check.limit:
        yield Doubt(f"the tester sent late, and from when frames were due it is {significant(figure_us)} µs")
