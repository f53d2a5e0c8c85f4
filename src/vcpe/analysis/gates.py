"""Judging a campaign's gates. Each is one check for each cell that it covers."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from vcpe.analysis.cells import Cell
from vcpe.analysis.estimates import ALPHA, Estimate, exp, holm
from vcpe.analysis.rounds import Key, Side, logs
from vcpe.campaign.campaign import Campaign, Case
from vcpe.campaign.gates import ROUNDS_FOR_INTERVAL, Gate, Kind
from vcpe.model import Model
from vcpe.store.records import Accepted, CellRounds

_NO_SIDE = Side({})


class Check(Model):
    gate: int  # its place in the campaign file, from 1
    metric: str
    kind: Kind
    limit: float
    profile: str
    topology: str
    frame: str
    factors: dict[str, str]
    state: Literal["passed", "failed", "skipped"] = "passed"
    reason: str | None = None  # why there is no value to judge
    value: float | None = None  # in the limit's unit
    low: float | None = None
    high: float | None = None
    p: float | None = None  # that the ratio is above its limit, after Holm's correction
    detectable: float | None = None  # the true ratio at which the check would fail four times in five


@dataclass(frozen=True)
class Results:
    profiles: Sequence[str]  # the reference first
    cells: Mapping[Key, Cell]
    sides: Mapping[Key, Side]
    accepted: Mapping[Key, CellRounds] | None


def _unjudged(check: Check, state: str, reason: str) -> tuple[Check, None]:
    return check.model_copy(update={"state": state, "reason": reason}), None


def _absolute(check: Check, cell: Cell | None) -> tuple[Check, None]:
    quantity, _, figure = check.metric.partition("_")
    if not (cell and cell.valid_trials and (quantity == "loss" or getattr(cell, f"{quantity}_us"))):
        return _unjudged(check, "failed", "no valid trial")
    value = 100 * cell.lost / cell.sent if quantity == "loss" else getattr(getattr(cell, f"{quantity}_us"), figure)
    return check.model_copy(update={"value": value, "state": "failed" if value > check.limit else "passed"}), None


def _measure(check: Check, key: Key, results: Results) -> tuple[Check, Estimate | None]:
    """A ratio comes with its estimate, since all of a run's are judged together."""
    if check.profile not in results.profiles:
        return _unjudged(check, "skipped", "the ablation leaves that profile out on this inventory")
    side = results.sides.get(key, _NO_SIDE)
    if check.kind == "max":
        return _absolute(check, results.cells.get(key))
    if check.kind == "max_ratio":
        reference = results.sides.get((*key[:2], results.profiles[0]), _NO_SIDE)
        ratios = reference.log_ratios(side, check.metric)
        if reference.hides_tail(side, check.metric) and len(ratios) >= ROUNDS_FOR_INTERVAL:
            return _unjudged(check, "skipped", "one side's retries hide its worst delays")
        estimate = Estimate.paired(ratios) if ratios else None
    elif results.accepted is None:
        return _unjudged(check, "skipped", "no run is accepted yet")
    elif key not in results.accepted or len(earlier := logs(results.accepted[key], check.metric)) < ROUNDS_FOR_INTERVAL:
        return _unjudged(check, "failed", "the accepted run lacks this cell, or its rounds; accept a newer run")
    else:
        later = [math.log(value) for value in side.values(check.metric)]
        estimate = Estimate.unpaired(earlier, later) if later else None
    if estimate is None or estimate.interval is None:
        return _unjudged(check, "failed", f"fewer than {ROUNDS_FOR_INTERVAL} valid rounds")
    return check, estimate


def _covered(campaign: Campaign, gate: Gate) -> list[tuple[str, Case, str]]:
    cases = [case for case in campaign.cases if case.frame.name in gate.frames and not case.searches]
    planned = [profile.name for profile in campaign.profiles if profile.name in gate.profiles]
    return list(itertools.product(gate.topologies, cases, dict.fromkeys([*planned, *gate.profiles])))


def judge_gates(
    campaign: Campaign, cells: Mapping[Key, Cell], sides: Mapping[Key, Side], accepted: Accepted | None
) -> list[Check]:
    earlier = {cell.key: cell for cell in accepted.cells} if accepted else None
    results = Results([profile.name for profile in campaign.profiles], cells, sides, earlier)
    measured = []
    for number, gate in enumerate(campaign.gates, 1):
        for topology, case, profile in _covered(campaign, gate):
            cell = {"profile": profile, "topology": topology, "frame": case.frame.name, "factors": case.factors}
            check = Check.model_validate({"gate": number, **dict(gate), **cell})
            measured.append(_measure(check, (topology, case.name, profile), results))

    tested = [(index, check, estimate) for index, (check, estimate) in enumerate(measured) if estimate]
    adjusted = holm([estimate.p_above(math.log(check.limit)) for _, check, estimate in tested])
    checks = [check for check, _ in measured]
    for (index, check, estimate), p in zip(tested, adjusted, strict=True):
        low, high = map(exp, estimate.interval or ())
        reach = exp(math.log(check.limit) + (estimate.detectable(ALPHA / len(tested)) or 0))
        found = {"value": exp(estimate.mean), "low": low, "high": high, "p": p, "detectable": reach}
        checks[index] = check.model_copy(update=found | {"state": "failed" if p <= ALPHA else "passed"})
    return checks
