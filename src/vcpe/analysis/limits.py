"""An absolute limit, held against each stream of a cell or against its searches. docs/gates.md has the rules."""

import math
import statistics
from collections.abc import Callable, Iterator

from vcpe.analysis.answers import Check, Doubt, gaps, thinness, too_few
from vcpe.analysis.discarded import discarded_figure
from vcpe.analysis.evidence import Evidence, StreamEvidence
from vcpe.analysis.figures import cell_figures, figure_from_due, found_rates, judged_figure, stream_figures
from vcpe.analysis.outages import availability_percent
from vcpe.records.measurement import FoundRate
from vcpe.records.run import TrialRecord
from vcpe.text import significant

_ONLY_BUSY = Doubt("it is broken only in trials on a busy machine", points_to_failure=True)
_UNTOLD = Doubt("frames were lost, and the run does not record whether in an outage", points_to_failure=True)


def judge_limit(check: Check, cell: Evidence) -> Check:
    return _of_searches(check, cell) if check.measure.unit == "pps" else _of_streams(check, cell)


def heavy_loss_text(stream: StreamEvidence) -> str:
    return f"{stream.label} lost {significant(stream.loss_percent)} % of its frames, which are later than any limit"


def _figure(check: Check, stream: StreamEvidence) -> float | None:
    return judged_figure(stream, check.measure) if check.guards else stream_figures(stream).get(check.metric)


def _is_proven(check: Check, stream: StreamEvidence) -> bool:
    """Of a stream whose figure breaks the limit."""
    if check.metric == "availability" and check.guards:
        return check.is_broken_by(availability_percent(stream, at_best=True))
    return check.measure.is_share or check.is_broken_by(_figure(check, stream.quiet))


def _of_streams(check: Check, cell: Evidence) -> Check:
    found = [(figure, stream) for stream in cell.streams if (figure := _figure(check, stream)) is not None]
    beyond = [(figure, stream) for figure, stream in found if check.is_broken_by(figure)]
    proven = [(figure, stream) for figure, stream in beyond if _is_proven(check, stream)]
    if found:
        figure, stream = max(proven or found, key=lambda it: check.sign * it[0])
        told = {"value": figure} if math.isfinite(figure) else {"reason": heavy_loss_text(stream)}
        check = check.but(stream=stream.label, **told)
    if proven:
        return check.but(state="failed")
    doubts = [_UNTOLD if check.measure.is_share else _ONLY_BUSY] * bool(beyond)
    doubts += gaps(cell)
    if len(found) < len(cell.streams):
        doubts.append(Doubt("no frame of a stream was timed", points_to_failure=True))
    return check.passed_unless([*doubts, *(_hidden(check, cell) if check.guards else ())])


def _hidden(check: Check, cell: Evidence) -> Iterator[Doubt]:
    """What the figure of the valid attempts does not show."""
    metric = check.measure
    if (aside := discarded_figure(cell, metric, abs(check.limit))) is not None:
        yield Doubt(f"an attempt that was set aside had {metric.text(aside)}", points_to_failure=True)
    due = metric.worst(figure_from_due(stream, metric) for stream in cell.streams)
    if due is not None and check.is_broken_by(due):
        yield Doubt(f"the tester sent late, and from when frames were due it is {metric.text(due)}")
    yield from thinness(cell, metric)
    if metric.name == "loss" and check.limit and cell.streams:
        # The rule of three: so many frames without a loss show the rate to be under the limit.
        yield from too_few(min(stream.sent for stream in cell.streams), math.ceil(round(300 / check.limit, 6)))


def _of_searches(check: Check, cell: Evidence) -> Check:
    """A rate at which the device did not lose frames is only the least that it carries."""
    if not (rates := found_rates(cell, check.measure)):
        return check.passed_unless(gaps(cell))

    def is_broken_without(unknown: Callable[[FoundRate, TrialRecord], bool]) -> bool:
        return check.is_broken_by(statistics.median(math.inf if unknown(*it) else it[0].pps or 0 for it in rates))

    check = check.but(value=cell_figures(cell)[check.metric])
    if not check.is_broken_by(check.value):
        return check.passed_unless(gaps(cell))
    if is_broken_without(lambda rate, trial: rate.limit != "device" or trial.is_busy):
        return check.but(state="failed")
    if is_broken_without(lambda rate, _: rate.limit != "device"):
        return check.passed_unless([_ONLY_BUSY])
    cause = "the tester" if any(rate.limit == "tester" for rate, _ in rates) else "its max"
    return check.passed_unless([Doubt(f"the search was limited by {cause}, and not by the device"), *gaps(cell)])
