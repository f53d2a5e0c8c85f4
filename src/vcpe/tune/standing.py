"""What one candidate's run folder shows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from vcpe.analysis.answers import Check
from vcpe.analysis.cells import Cell, build_cell
from vcpe.analysis.figures import cell_figures, judged_figure
from vcpe.analysis.gates import judge_gates
from vcpe.analysis.rounds import Side
from vcpe.analysis.summary import cell_rounds, find_sides
from vcpe.report import sla
from vcpe.report.checks import limit_text, subject_text, value_text
from vcpe.report.wording import place_text
from vcpe.spec.metrics import METRICS
from vcpe.spec.plan import planned_slots
from vcpe.store.folder import Run
from vcpe.store.recorder import needs_retry
from vcpe.tune.decision import Rounds, Showing, decide
from vcpe.tune.entries import Standing

_FARTHEST = 100  # times its limit, or a limit times this, that a round's figure counts as
_BEST_SCORES = {"mos": 4.5, "r_factor": 100}
_USUAL_FIGURE = METRICS["latency_p99"]


def ended_ids(run: Run) -> set[str]:
    """A trial that has spent its attempts is not repeated either."""
    return {it.id for it in {trial.id: trial for trial in run.trials}.values() if not needs_retry(run.path, it)}


def _whole_rounds(run: Run) -> Run:
    campaign, ended = run.record.campaign, ended_ids(run)
    rounds = min(
        (it.round - 1 for it in planned_slots(campaign, {}) if it.id not in ended), default=campaign.repetitions
    )
    record = run.record.model_copy(update={"campaign": campaign.model_copy(update={"repetitions": rounds})})
    return replace(run, record=record, trials=tuple(it for it in run.trials if it.round <= rounds))


def _excess(check: Check, figure: float) -> float:
    """A score counts by what it lacks, which varies between rounds as a time does."""
    if check.guards and (best := _BEST_SCORES.get(check.metric)):
        share = (best - figure) / (best - check.limit) if best > check.limit else math.inf
    else:
        share = math.inf if math.isinf(figure) else sla.share_of_limit(check.but(value=figure))
    return math.log(min(_FARTHEST, max(1 / _FARTHEST, share)))


def _excesses(check: Check, side: Side) -> Iterator[float]:
    """A round on a busy machine says nothing of the device."""
    for _, own in side.evidence.of_only(check.choice).by_round():
        if any(it.valid and not it.is_busy for it in own.attempts):
            figures = [judged_figure(it, check.measure) for it in own.streams] or [cell_figures(own).get(check.metric)]
            yield max(math.log(_FARTHEST) if it is None else _excess(check, it) for it in figures)


def _is_final(check: Check, rounds: int, allowed: Rounds) -> bool:
    if check.state != "failed":
        return not check.needs_rounds
    is_gross = rounds >= 2 * allowed.least and sla.share_of_limit(check) > 2
    return is_gross or (check.measure.is_extreme and check.value is not None) or check.limit == check.measure.ideal


def _in_words(check: Check) -> str:
    limit = f"a limit of {limit_text(check)}"
    found = f"has {limit}" if check.value is None else f"is {value_text(check)} against {limit}"
    share = sla.share_of_limit(check)
    beyond = f", {100 * share - 100:,.0f} % beyond it" if check.state == "failed" and math.isfinite(share) else ""
    reason = f"; {check.reason}" if check.reason else ""
    return f"{subject_text(check)} ({place_text(check)}) {found}{beyond}{reason}"


def _latency(checks: Sequence[Check], cells: Sequence[Cell]) -> dict[str, object]:
    """By one gate for all candidates, so that they can be drawn together."""
    times = [it for it in checks if it.measure.unit == "us" and it.kind == "max"]
    if not times:
        worst = _USUAL_FIGURE.worst(it.figures.get(_USUAL_FIGURE.name) for it in cells)
        return {"latency_us": worst, "figure": _USUAL_FIGURE.title}
    own = [it.value for it in times if it.gate == times[0].gate]
    worst = None if None in own else times[0].measure.worst(own)
    return {"latency_us": worst, "limit_us": times[0].limit, "figure": subject_text(times[0].but(value=None))}


def _costs(cells: Sequence[Cell]) -> dict[str, object]:
    """A node must have room for its dearest cell."""
    usage = max((it.usage for it in cells if it.usage), key=lambda it: it.cpus, default=None)
    reserved = [it.reserved for it in cells if it.reserved]
    return {
        **({"cpus": usage.cpus, "watts": usage.watts} if usage else {}),
        "reserved_cpus": max((it.reserved_cpus for it in reserved), default=0),
        "reserved_mb": max((it.hugepages_mb + it.resident_mb for it in reserved), default=0),
    }


def standing_of(stored: Run, allowed: Rounds) -> Standing:
    run = _whole_rounds(stored)
    if not (rounds := run.record.campaign.repetitions):
        return Standing()
    sides = find_sides(run)
    checks = judge_gates(run.record.campaign, sides, None)
    cells = [build_cell(it.evidence, cell_rounds(it), None) for it in sides.values() if it.evidence.streams]
    gravest = max(checks, key=sla.gravity)
    excesses = [list(_excesses(it, sides[it.key])) for it in checks]
    is_final = any(_is_final(it, rounds, allowed) for it in checks if it.state == gravest.state != "passed")
    assert gravest.state != "skipped"
    share, losses = sla.share_of_limit(gravest), [it for cell in cells if cell.key == gravest.key for it in cell.losses]
    return Standing.model_validate(
        {
            "rounds": rounds,
            "trials": len({it.id for it in run.trials}),
            "decision": decide(Showing(rounds, excesses, gravest.state, is_final), allowed),
            "share_of_limit": round(share, 4) if gravest.value is not None and math.isfinite(share) else None,
            "gravest": _in_words(gravest),
            "is_tester_limited": any(2 * it.evidence.valid_rounds <= rounds for it in sides.values()),
            "lost_at": losses[0].place if losses and (gravest.measure.is_share or gravest.value is None) else None,
            **_latency(checks, cells),
            **_costs(cells),
        }
    )
