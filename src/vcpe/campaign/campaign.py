"""A campaign with every default filled in and every unit converted, as run.json stores it."""

from typing import Literal

from vcpe.campaign.profiles import Profile
from vcpe.campaign.topology import Topology
from vcpe.campaign.units import Frame, Rate
from vcpe.model import Model

Direction = Literal["upstream", "downstream"]
DIRECTIONS: tuple[Direction, ...] = ("upstream", "downstream")


class Load(Model):
    """What one direction carries. With no frame of its own, it uses each trial's."""

    rate: Rate
    dscp: int = 0
    frame: Frame | None = None


class Campaign(Model):
    name: str
    profiles: tuple[Profile, ...]
    topologies: tuple[Topology, ...]
    frames: tuple[Frame, ...]
    upstream: Load  # from the LAN to the WAN
    downstream: Load
    warmup_s: float
    duration_s: float
    drain_s: float
    repetitions: int
    seed: int

    @property
    def trial_count(self) -> int:
        return len(self.profiles) * len(self.topologies) * len(self.frames) * self.repetitions

    def load(self, direction: Direction) -> Load:
        return self.upstream if direction == "upstream" else self.downstream
