"""The records of a run folder. docs/run-folder.md describes each field."""

from datetime import datetime
from typing import Literal

from vcpe.audit.records import Audit
from vcpe.campaign.campaign import Campaign
from vcpe.measure.results import Measurement
from vcpe.model import Model

FORMAT = 1


class RunRecord(Model):
    format: int = FORMAT
    started: datetime
    campaign: Campaign
    seed: int
    inventory: str
    versions: dict[str, str]


class TrialRecord(Measurement):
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
    counters: dict[str, int]
    audit: Audit
