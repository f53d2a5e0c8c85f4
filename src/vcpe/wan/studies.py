"""A published study's figures and findings, and whether each finding holds in a run."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence

import yaml
from pydantic import ConfigDict

from vcpe.analysis.estimates import Estimate, exp
from vcpe.analysis.outcomes import BEST_FIRST, Outcome, overall
from vcpe.model import Model
from vcpe.resources import resource
from vcpe.wan.figures import FlowCell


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


class Finding(Model):
    title: str
    test: str  # our reading of it, in words
    claims: tuple[Claim, ...]


class Row(Model):
    of: Choice
    figures: dict[str, float]


class Study(Model):
    source: str
    note: str
    rows: tuple[Row, ...] = ()
    findings: tuple[Finding, ...]


class Judged(Model):
    title: str
    test: str
    outcome: Outcome
    cases: dict[Outcome, int]
    values: tuple[float, ...]


@functools.cache
def load_study(name: str) -> Study:
    return Study(**yaml.safe_load(resource(f"benchmarks/published/wan/{name}.yml").read_bytes()))


def _outcome(interval: tuple[float, float] | None, bounds: tuple[float, float]) -> Outcome:
    if interval is None:
        return "inconclusive"
    if bounds[0] <= interval[0] and interval[1] <= bounds[1]:
        return "held"
    return "did not hold" if interval[1] < bounds[0] or interval[0] > bounds[1] else "inconclusive"


def _judge_cell(claim: Claim, cell: FlowCell, other: Mapping[int, float] | None) -> tuple[float, Outcome] | None:
    own = cell.values(claim.metric)
    if other is not None:
        own = {number: math.log(it / other[number]) for number, it in own.items() if it > 0 and other.get(number)}
    if not own:
        return None
    estimate = Estimate.paired(list(own.values()))
    # A simulation has no noise.
    found = (estimate.mean, *((estimate.mean,) * 2 if cell.simulated else estimate.interval or ()))
    value, *ends = found if other is None else [exp(each) or 0 for each in found]
    return value, _outcome((max(0, ends[0]), ends[1]) if ends else None, claim.between)


def _judge_claim(claim: Claim, cells: Sequence[FlowCell]) -> Iterator[tuple[float, Outcome]]:
    for cell in filter(claim.of.covers, cells):
        other = claim.against.moved(cell, cells) if claim.against else None
        if other is not cell and (other or not claim.against):
            yield from filter(None, [_judge_cell(claim, cell, other.values(claim.metric) if other else None)])


def judge(finding: Finding, cells: Sequence[FlowCell]) -> Judged:
    results = [result for claim in finding.claims for result in _judge_claim(claim, cells)]
    outcomes = [outcome for _, outcome in results]
    return Judged(
        title=finding.title,
        test=finding.test,
        outcome=overall(outcomes),
        cases={outcome: outcomes.count(outcome) for outcome in BEST_FIRST if outcome in outcomes},
        values=tuple(value for value, _ in results),
    )
