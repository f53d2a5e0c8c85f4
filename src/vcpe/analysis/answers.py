"""A gate's three answers, and the doubts that keep a check from passing."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from vcpe.analysis.evidence import Evidence
from vcpe.analysis.pool import frames_needed
from vcpe.campaign.campaign import case_name
from vcpe.campaign.gates import Kind
from vcpe.campaign.plan import Key
from vcpe.model import Model
from vcpe.text import counted

State = Literal["passed", "failed", "undecided", "skipped"]


@dataclass(frozen=True)
class Doubt:
    reason: str
    points_to_failure: bool = False
    needs_rounds: bool = False  # more rounds may lift it


class Check(Model):
    gate: int  # its place in the campaign file, from 1; 0 for a voice budget
    metric: str
    kind: Kind
    limit: float
    profile: str
    topology: str
    frame: str
    factors: dict[str, str]
    state: State = "undecided"
    points_to_failure: bool = False  # of one that is undecided
    needs_rounds: bool = False
    reason: str | None = None  # why it is undecided or skipped, or has no value
    stream: str | None = None  # the worst, for an absolute limit
    value: float | None = None  # in the limit's unit
    low: float | None = None
    high: float | None = None
    p: float | None = None  # that the ratio is above its limit, after Holm's correction
    detectable: float | None = None  # the true ratio at which the check would fail four times in five

    @property
    def key(self) -> Key:
        return self.topology, case_name(self.frame, self.factors), self.profile

    @property
    def severity(self) -> int:
        return (
            4
            if self.state == "failed"
            else ("passed", "skipped", "undecided").index(self.state) + self.points_to_failure
        )

    def but(self, **changes: object) -> "Check":
        return self.model_copy(update=changes)

    def passed_unless(self, doubts: Iterable[Doubt]) -> "Check":
        if not (found := list(doubts)):
            return self.but(state="passed")
        gravest = max(found, key=lambda doubt: (doubt.points_to_failure, not doubt.needs_rounds))
        needs_rounds = all(doubt.needs_rounds for doubt in found)
        return self.but(
            state="undecided",
            reason=gravest.reason,
            points_to_failure=gravest.points_to_failure,
            needs_rounds=needs_rounds,
        )


def gaps(cell: Evidence) -> Iterator[Doubt]:
    valid, planned = cell.valid_rounds, cell.planned_rounds
    if cell.has_damage:
        yield Doubt("a damaged trial file may hide a failure", points_to_failure=True)
    if planned and 2 * valid <= planned:
        reason = f"only {valid:,} of its {counted(planned, 'round')} gave a valid result"
        yield Doubt(reason if valid else "no trial is valid", points_to_failure=True, needs_rounds=valid > 0)


def thinness(cell: Evidence, metric: str) -> Iterator[Doubt]:
    frames = min((sum(it.received for it in stream.valid) for stream in cell.streams), default=None)
    if frames is not None:
        yield from too_few(frames, frames_needed(metric.partition("_")[2]))


def too_few(frames: int, needed: int) -> Iterator[Doubt]:
    if frames < needed:
        yield Doubt(f"it needs {needed:,} frames of each stream, and has {frames:,}", needs_rounds=True)
