"""What a trend finds, as trend.json has it."""

from datetime import datetime
from typing import Literal

from vcpe.analysis.comparisons import Verdict
from vcpe.analysis.environment import Difference
from vcpe.history.nights import Night
from vcpe.model import Model
from vcpe.records.run import FORMAT
from vcpe.spec.metrics import Unit
from vcpe.spec.plan import Place


class CellMetric(Place):
    metric: str
    unit: Unit


class Step(CellMetric):
    before: float
    after: float
    before_us: float | None  # these two of a time
    after_us: float | None
    verdict: Verdict


class Change(Step):
    kind: Literal["step", "drift"]
    run: str
    started: datetime
    label: str | None
    nights: int  # that a drift took, or since a step
    differences: tuple[Difference, ...]  # from the night before


class Split(Model):
    run: str
    started: datetime
    differences: tuple[Difference, ...]
    steps: tuple[Step, ...]


class Findings(Model):
    format: int = FORMAT
    nights: tuple[Night, ...]
    accepted: str | None
    stopped: bool
    stopped_by: datetime  # if no night has run by then
    last_of_job: Night
    splits: tuple[Split, ...]
    changes: tuple[Change, ...]
    unreadable: tuple[str, ...]
