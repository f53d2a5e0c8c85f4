"""A published study's figures and findings, and whether each finding holds in a run."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pydantic import ConfigDict

from vcpe.analysis.estimates import Estimate, exp
from vcpe.analysis.evidence import HEAVY_LOSS_PERCENT
from vcpe.analysis.studies import Finding, Study
from vcpe.model import Model
from vcpe.records.findings import Judged, Outcome
from vcpe.records.wan import FlowCell

_STANDARD_ERRORS = 2.8  # between an estimate and a bound, for a verdict four times in five


class Choice(Model):
    """Some of a run's cells. Each further key is a factor, with its level."""

    model_config = ConfigDict(extra="allow")

    flow: str | None = None
    receiver: str | None = None
    simulated: bool = False

    @property
    def levels(self) -> dict[str, str]:
        return {factor: str(level) for factor, level in (self.model_extra or {}).items()}

    def covers(self, cell: FlowCell) -> bool:
        named = self.flow in (None, cell.flow) and self.receiver in (None, cell.receiver)
        return named and self.simulated == cell.simulated and self.levels.items() <= cell.factors.items()

    def moved(self, cell: FlowCell, cells: Sequence[FlowCell]) -> FlowCell | None:
        """The cell that differs from this one only in what is chosen here."""
        place = (cell.profile, cell.factors | self.levels, self.flow or cell.flow, cell.simulated)
        like = [it for it in cells if (it.profile, it.factors, it.flow, it.simulated) == place]
        return next((it for it in like if it.receiver == (self.receiver or cell.receiver)), None)


class Claim(Model):
    """That a figure lies between two bounds; or with `against`, that its ratio to another cell's does."""

    metric: str
    of: Choice
    against: Choice | None = None
    between: tuple[float, float]


class FlowFinding(Finding):
    claims: tuple[Claim, ...]


class PublishedRow(Model):
    of: Choice
    figures: dict[str, float]


class WanStudy(Study):
    rows: tuple[PublishedRow, ...] = ()
    findings: tuple[FlowFinding, ...] = ()


class Cells(NamedTuple):
    valid: Sequence[FlowCell]
    with_discarded: Sequence[FlowCell] = ()
    unsound: Sequence[tuple[str, Mapping[str, str]]] = ()  # profile and factors: busy, damaged, or half invalid


class _Case(NamedTuple):
    value: float | None
    outcome: Outcome
    rounds_needed: float = math.inf


def load_study(name: str | None) -> WanStudy:
    return WanStudy.load(f"wan/{name}") if name else WanStudy(source="", note="")


def _outcome(interval: tuple[float, float] | None, bounds: tuple[float, float]) -> Outcome:
    if interval is None:
        return "inconclusive"
    if bounds[0] <= interval[0] and interval[1] <= bounds[1]:
        return "held"
    return "did not hold" if interval[1] < bounds[0] or interval[0] > bounds[1] else "inconclusive"


def _rounds_needed(estimate: Estimate, bounds: Sequence[float]) -> float:
    """For the interval to clear the nearer bound four times in five."""
    distance, rounds = min(abs(estimate.mean - bound) for bound in bounds), estimate.freedom + 1
    if not (distance and estimate.error):
        return math.inf
    # The normal approximation, with two rounds more for Student's t.
    return max(rounds + 1, 2 + rounds * (_STANDARD_ERRORS * estimate.error / distance) ** 2)


def _is_quick_by_loss(claim: Claim, cell: FlowCell, against: FlowCell | None) -> bool:
    """A flow that is said to be quick may only have lost its slow frames."""
    own, theirs = (max(it.values("loss_percent").values(), default=0) if it else 0 for it in (cell, against))
    is_limit = claim.metric.endswith("_ms") and claim.between[0] == 0
    return is_limit and own > max(HEAVY_LOSS_PERCENT, theirs)


def _judge_cell(claim: Claim, cell: FlowCell, against: FlowCell | None) -> _Case:
    own, bounds = cell.values(claim.metric), [bound for bound in claim.between if bound]
    rounds = len(own)
    if against:
        other = against.values(claim.metric)
        rounds = len(own.keys() & other.keys())
        own = {number: math.log(it / other[number]) for number, it in own.items() if it > 0 and other.get(number)}
        bounds = [math.log(bound) for bound in bounds]
    if not own:
        return _Case(None, "inconclusive")
    estimate = Estimate.paired(list(own.values()))
    # A simulation has no noise.
    found = (estimate.mean, *((estimate.mean,) * 2 if cell.simulated else estimate.interval or ()))
    value, *ends = [exp(each) or 0 for each in found] if against else found
    outcome = _outcome((max(0, ends[0]), ends[1]) if ends else None, claim.between)
    # A round in which nothing arrived has no ratio, and must not vanish for that.
    if outcome == "held" and (len(own) < rounds or _is_quick_by_loss(claim, cell, against)):
        return _Case(value, "inconclusive")
    return _Case(value, outcome, _rounds_needed(estimate, bounds))


def _judge_claim(claim: Claim, cells: Sequence[FlowCell]) -> Iterator[tuple[FlowCell, FlowCell | None, _Case]]:
    for cell in filter(claim.of.covers, cells):
        other = claim.against.moved(cell, cells) if claim.against else None
        if other is not cell and (other or not claim.against):
            yield cell, other, _judge_cell(claim, cell, other)


def _cases(claim: Claim, cells: Cells) -> Iterator[_Case]:
    """It holds only on sound cells, and only if it also does with the attempts that were set aside."""

    def place(cell: FlowCell) -> object:
        return cell.profile, tuple(cell.factors.items()), cell.flow, cell.receiver, cell.source

    wider = {place(cell): case for cell, _, case in _judge_claim(claim, cells.with_discarded)}
    for cell, other, case in _judge_claim(claim, cells.valid):
        if any((it.profile, it.factors) in cells.unsound and not it.simulated for it in (cell, other) if it):
            yield _Case(case.value, "inconclusive")
        elif case.outcome == "held" and (spoiler := wider.get(place(cell), case)).outcome != "held":
            yield _Case(case.value, "inconclusive", spoiler.rounds_needed)
        else:
            yield case
    measured = [(cell.profile, cell.factors) for cell in cells.valid]
    sides = [claim.of.levels, *([claim.of.levels | claim.against.levels] if claim.against else [])]
    for profile, factors in cells.unsound if measured else ():
        if (profile, factors) not in measured and any(levels.items() <= factors.items() for levels in sides):
            yield _Case(None, "inconclusive")


def judge(finding: FlowFinding, cells: Cells) -> Judged:
    cases = [case for claim in finding.claims for case in _cases(claim, cells)]
    needed = max((case.rounds_needed for case in cases if case.outcome == "inconclusive"), default=math.inf)
    return finding.judged([it.outcome for it in cases], (it.value for it in cases if it.value is not None), needed)
