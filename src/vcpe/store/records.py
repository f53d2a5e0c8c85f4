"""The records of a run folder. docs/run-folder.md describes each field."""

from datetime import datetime
from typing import Literal, Self

from pydantic import model_validator

from vcpe.audit.records import Audit
from vcpe.campaign.campaign import Campaign, case_name
from vcpe.measure.activity import Activity
from vcpe.measure.hops import HopLoss
from vcpe.measure.results import Measurement
from vcpe.model import Model
from vcpe.redaction import without_credentials

FORMAT = 1


class Environment(Model):
    """What may explain a difference between two runs, as text by name."""

    campaign: dict[str, str]
    hardware: dict[str, str]
    versions: dict[str, str]
    settings: dict[str, str]


class CellRounds(Model):
    profile: str
    topology: str
    frame: str
    factors: dict[str, str]
    rounds_us: dict[str, tuple[float, ...]]  # for each metric, its value in each valid round

    @property
    def key(self) -> tuple[str, str, str]:
        return self.topology, case_name(self.frame, self.factors), self.profile


class Accepted(Model):
    """What gates need of an earlier run. The later run keeps it, so that its report needs no other folder."""

    name: str
    environment: Environment
    cells: tuple[CellRounds, ...]


class RunRecord(Model):
    format: int = FORMAT
    started: datetime
    campaign: Campaign
    seed: int
    inventory: str
    versions: dict[str, str]
    accepted: Accepted | None = None

    @property
    def shown_inventory(self) -> str:
        return without_credentials(self.inventory)


class NodeView(Model):
    """What the node showed of a trial."""

    counters: dict[str, int] = {}
    losses: tuple[HopLoss, ...] = ()
    activity: Activity | None = None


class TrialRecord(NodeView, Measurement):
    """One attempt at a trial. Invalid attempts are kept too."""

    kind: Literal["latency", "search"] = "latency"
    id: str
    attempt: int
    round: int
    profile: str
    topology: str
    frame: str
    factors: dict[str, str] = {}
    valid: bool
    invalid_reasons: tuple[str, ...]
    audit: Audit

    @property
    def file_name(self) -> str:
        return f"{self.id}-{self.attempt}.json"

    @model_validator(mode="after")
    def _can_be_analysed(self) -> Self:
        if self.kind == "search" and self.search is None:
            raise ValueError("a search has no result")
        if self.valid and self.kind == "latency" and not (self.streams and all(it.sent > 0 for it in self.streams)):
            raise ValueError("a valid trial sent nothing")
        return self
