"""Where each candidate stands, as the searches see it and as tune.json has it."""

from typing import Literal, NamedTuple

from pydantic import computed_field

from vcpe.model import Model
from vcpe.spec.levels import Level
from vcpe.tune.decision import Decision

State = Literal["untried", "open", "passed", "confirmed", "failed", "undecided", "refused"]


class Standing(Model):
    """Of one run folder."""

    run: str | None = None  # from the search's folder
    files: str = ""  # a fingerprint of those that this was worked out from
    rounds: int = 0
    trials: int = 0
    decision: Decision = "open"
    cpus: float | None = None
    watts: float | None = None
    reserved_cpus: int = 0
    reserved_mb: int = 0
    latency_us: float | None = None  # these two by the first gate on a time
    limit_us: float | None = None
    figure: str = ""  # which that is
    share_of_limit: float | None = None  # by its gravest check; None where that has no figure
    gravest: str = ""  # that check, in words
    is_tester_limited: bool = False
    lost_at: str | None = None


class Candidate(Model):
    name: str
    knobs: dict[str, object]
    boot: tuple[bool, ...] = ()  # a server reboots between two that differ in this
    level: Level | None = None  # of what is raised
    refusal: str | None = None  # why the lab cannot run that level
    search: Standing = Standing()
    confirmation: Standing = Standing()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def state(self) -> State:
        if not self.search.rounds:
            return "refused" if self.refusal else "untried"
        if self.search.decision != "passed":
            return self.search.decision
        states: dict[Decision, State] = {"open": "passed", "passed": "confirmed"}
        return states.get(self.confirmation.decision, self.confirmation.decision)

    @property
    def newest(self) -> Standing:
        return self.confirmation if self.confirmation.rounds else self.search

    @computed_field  # type: ignore[prop-decorator]
    @property
    def cpus(self) -> float | None:
        """Over both of its runs."""
        own = [it for it in (self.search, self.confirmation) if it.cpus is not None]
        return round(sum((it.cpus or 0) * it.rounds for it in own) / sum(it.rounds for it in own), 4) if own else None


class Advance(NamedTuple):
    """Bring one of a candidate's two runs up to so many rounds."""

    candidate: Candidate
    rounds: int

    @property
    def confirms(self) -> bool:
        return self.candidate.search.decision == "passed"
