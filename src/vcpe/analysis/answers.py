"""A gate's three answers, and the doubts that keep a check from passing."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Literal

from vcpe.analysis.evidence import Evidence
from vcpe.records.pool import frames_needed
from vcpe.spec.gates import ABSOLUTE, Choosing, Kind
from vcpe.spec.metrics import METRICS, Metric
from vcpe.spec.plan import Place
from vcpe.text import counted

State = Literal["passed", "failed", "undecided", "skipped"]
_SEVERITY = {"passed": 0, "skipped": 1, "undecided": 2, "failed": 4}  # 3 is for one that points to failure


@dataclass(frozen=True)
class Doubt:
    reason: str
    points_to_failure: bool = False
    needs_rounds: bool = False  # more rounds may lift it


class Check(Choosing, Place):
    gate: int  # its place in the campaign file, from 1; 0 for a voice budget
    metric: str
    kind: Kind
    limit: float
    state: State = "undecided"
    points_to_failure: bool = False  # of one that is undecided
    needs_rounds: bool = False
    reason: str | None = None  # why it is undecided or skipped, or has no value
    stream: str | None = None  # the worst, for an absolute limit
    value: float | None = None  # in the limit's unit
    low: float | None = None
    high: float | None = None
    p: float | None = None  # that the ratio is beyond its limit, after Holm's correction
    detectable: float | None = None  # the true ratio at which the check would fail four times in five

    @property
    def measure(self) -> Metric:
        return METRICS[self.metric]

    @property
    def is_absolute(self) -> bool:
        return self.kind in ABSOLUTE

    @property
    def sign(self) -> int:
        """1 where the limit is the most that is allowed, and -1 where it is the least."""
        return -1 if self.kind.startswith("min") or (self.kind == "max_slowdown" and self.measure.gains) else 1

    @property
    def guards(self) -> bool:
        """Whether an absolute limit lies on the figure's bad side, as nearly every one does."""
        return (self.kind == "min") == self.measure.higher_is_better

    def is_broken_by(self, figure: float | None) -> bool:
        return figure is not None and self.sign * figure > self.sign * self.limit

    @property
    def severity(self) -> int:
        return _SEVERITY[self.state] + self.points_to_failure

    def but(self, **changes: object) -> "Check":
        return self.model_copy(update=changes)

    def passed_unless(self, doubts: Iterable[Doubt]) -> "Check":
        if not (found := list(doubts)):
            return self.but(state="passed")
        gravest = max(found, key=lambda doubt: (doubt.points_to_failure, not doubt.needs_rounds))
        return self.but(state="undecided", **asdict(gravest) | {"needs_rounds": all(it.needs_rounds for it in found)})


def gaps(cell: Evidence) -> Iterator[Doubt]:
    valid, planned = cell.valid_rounds, cell.planned_rounds
    if cell.has_damage:
        yield Doubt("a damaged trial file may hide a failure", points_to_failure=True)
    if planned and 2 * valid <= planned:
        reason = f"only {valid:,} of its {counted(planned, 'round')} gave a valid result"
        yield Doubt(reason if valid else "no trial is valid", points_to_failure=True, needs_rounds=valid > 0)


def thinness(cell: Evidence, metric: Metric) -> Iterator[Doubt]:
    frames = min((sum(it.received for it in stream.valid) for stream in cell.streams), default=None)
    if frames is not None:
        yield from too_few(frames, frames_needed(metric.statistic))


def too_few(frames: int, needed: int) -> Iterator[Doubt]:
    if frames < needed:
        yield Doubt(f"it needs {needed:,} frames of each stream, and has {frames:,}", needs_rounds=True)
