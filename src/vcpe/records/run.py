"""The records of a run folder. docs/run-folder.md describes each field."""

from datetime import datetime
from typing import Literal, Self

from pydantic import model_validator

from vcpe.model import Model
from vcpe.records.audit import Audit
from vcpe.records.measurement import Measurement
from vcpe.records.node_view import NodeView
from vcpe.redaction import without_credentials
from vcpe.spec.campaign import Campaign
from vcpe.spec.gates import Choosing
from vcpe.spec.plan import Place

FORMAT = 2
BUSY = "the machine was busy"


class Environment(Model):
    """What may explain a difference between two runs, as text by name."""

    campaign: dict[str, str]
    hardware: dict[str, str]
    versions: dict[str, str]
    settings: dict[str, str]


class CellRounds(Place):
    rounds_us: dict[str, tuple[float, ...]]  # for each time, its value in each valid round that was not busy
    blocks_us: dict[str, tuple[float, ...]] = {}  # of a soak: the same for its blocks of intervals


class AcceptedCell(Choosing, CellRounds):
    """Of the worst stream among those that it chooses."""

    other_rounds: dict[str, tuple[float, ...]] = {}  # of scores and rates

    def samples(self, metric: str) -> tuple[float, ...]:
        return self.blocks_us.get(metric) or self.rounds_us.get(metric) or self.other_rounds.get(metric, ())


class Accepted(Model):
    """What gates need of an earlier run. The later run keeps it, so that its report needs no other folder."""

    name: str
    environment: Environment
    cells: tuple[AcceptedCell, ...]


class RunRecord(Model):
    format: int = FORMAT
    started: datetime
    campaign: Campaign
    seed: int
    inventory: str
    versions: dict[str, str]
    accepted: Accepted | None = None
    label: str | None = None

    @property
    def shown_inventory(self) -> str:
        return without_credentials(self.inventory)

    @model_validator(mode="after")
    def _has_a_plan(self) -> Self:
        campaign = self.campaign
        for name in ("profiles", "topologies", "frames", "sampling_s", "trace"):
            if not getattr(campaign, name):
                raise ValueError(f"its campaign has no {name}")
        for name in ("repetitions", "duration_s"):
            if getattr(campaign, name) <= 0:
                raise ValueError(f"its campaign's {name} is not above 0")
        if not all(gate.can_be_judged for gate in campaign.gates):
            raise ValueError("a gate has a limit that no campaign can have")
        return self


class TrialRecord(Place, NodeView, Measurement):
    """One attempt at a trial. Invalid attempts are kept too."""

    kind: Literal["latency", "search"] = "latency"
    id: str
    attempt: int
    round: int
    valid: bool
    invalid_reasons: tuple[str, ...]
    audit: Audit

    @property
    def name(self) -> str:
        return f"{self.id}-{self.attempt}"

    @property
    def file_name(self) -> str:
        return f"{self.name}.json"

    @property
    def place(self) -> Place:
        return Place(profile=self.profile, topology=self.topology, frame=self.frame, factors=self.factors)

    @property
    def is_busy(self) -> bool:
        """On a server, other load is part of the device."""
        return bool(self.audit.local and self.other_load and self.other_load.is_busy)

    @property
    def yielded(self) -> bool:
        """Whether it was set aside only to be repeated on a quieter machine."""
        return any(reason.startswith(BUSY) for reason in self.invalid_reasons)

    @model_validator(mode="after")
    def _can_be_analysed(self) -> Self:
        if self.kind == "search" and self.search is None:
            raise ValueError("a search has no result")
        if self.valid and self.kind == "latency" and not (self.streams and all(it.sent > 0 for it in self.streams)):
            raise ValueError("a valid trial sent nothing")
        if self.valid and self.invalid_reasons:
            raise ValueError("it is marked valid, and has reasons not to be")
        dropped = sum(port.dropped for port in self.ports.values())
        for it in self.every_stream:
            if max(it.received, it.lost) > it.sent or it.received + it.lost + dropped < it.sent:
                raise ValueError(f"{it.way} sent {it.sent:,}, received {it.received:,} and lost {it.lost:,}")
        if any(len(part.streams) != len(self.streams) for part in self.intervals):
            raise ValueError("an interval has other streams than its trial")
        if any(it.lost > it.sent for part in self.intervals for it in part.streams):
            raise ValueError("an interval lost more than it sent")
        return self
