"""Gates: the limits that a campaign file sets on its results."""

from typing import Literal, NamedTuple

from vcpe.model import Model
from vcpe.spec.metrics import METRICS
from vcpe.spec.units import Frame, Rate, RateUnit

Direction = Literal["upstream", "downstream"]
Kind = Literal["max", "min", "max_ratio", "min_ratio", "max_slowdown"]
ABSOLUTE: tuple[Kind, ...] = ("max", "min")
TO_REFERENCE: tuple[Kind, ...] = ("max_ratio", "min_ratio")
ROUNDS_FOR_INTERVAL = 3


class StreamChoice(NamedTuple):
    """Some of a cell's streams. What it leaves unsaid, it covers."""

    direction: Direction | None = None
    streams: tuple[str, ...] = ()
    tenant: int | None = None

    def covers(self, name: str | None, direction: str, tenant: int | None = None) -> bool:
        is_named = not self.streams or name in self.streams
        return is_named and self.direction in (None, direction) and self.tenant in (None, tenant)


EVERY_STREAM = StreamChoice()


class Choosing(Model):
    direction: Direction | None = None
    streams: tuple[str, ...] = ()

    @property
    def choice(self) -> StreamChoice:
        return StreamChoice(self.direction, tuple(sorted(self.streams)))


class Gate(Choosing):
    metric: str
    kind: Kind
    limit: float  # in the metric's unit; for a kind that is not absolute, a ratio
    rate_unit: RateUnit | None = None  # of an absolute limit on a rate
    profiles: tuple[str, ...]
    topologies: tuple[str, ...]
    frames: tuple[str, ...]
    factors: dict[str, tuple[str, ...]] = {}  # the levels that it covers, of the factors that it names

    def limit_for(self, frame: Frame) -> float:
        return round(Rate(value=self.limit, unit=self.rate_unit).pps(frame), 1) if self.rate_unit else self.limit

    @property
    def can_be_judged(self) -> bool:
        if self.metric not in METRICS:
            return False
        return (self.limit >= 0 or self.metric == "ipdv_min") if self.kind in ABSOLUTE else self.limit > 0
