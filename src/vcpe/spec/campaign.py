"""A campaign with every default filled in and every unit converted, as run.json stores it."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, get_args

from pydantic import create_model

from vcpe.model import Model
from vcpe.spec.dimensions import DIMENSIONS, Levels
from vcpe.spec.gates import ROUNDS_FOR_INTERVAL, Gate
from vcpe.spec.gates import Direction as Direction
from vcpe.spec.levels import Level
from vcpe.spec.profiles import Profile
from vcpe.spec.space import Space
from vcpe.spec.topology import Topology
from vcpe.spec.units import Frame, Rate
from vcpe.spec.wan.graph import UDP_HEADERS_BYTES, Scenario, Wan

DIRECTIONS: tuple[Direction, ...] = ("upstream", "downstream")
Spacing = Literal["even", "poisson"]
IpVersion = Literal[4, 6]


class Load(Model):
    """What one direction carries. With no frame of its own, it uses each trial's."""

    rate: Rate | None = None  # None where a search finds it, or every frame profile brings its own times
    dscp: int = 0
    frame: Frame | None = None
    flows: int = 1
    spacing: Spacing = "even"
    ip: IpVersion = 4


class Offering(Model):
    """One of a campaign's `streams`. Each of its loads makes cells of its own."""

    name: str
    directions: tuple[Direction, ...]
    loads: tuple[Load, ...]
    sweeps_flows: bool = False  # a list of calls changes them too, and that is no sweep of them

    def levels_of(self, load: Load) -> list[Level]:
        swept = {"rate": len({it.rate for it in self.loads}) > 1, "flows": self.sweeps_flows}
        return [Level.of(f"{self.name} {key}", getattr(load, key)) for key in swept if swept[key]]


class Loads(Model):
    """One choice from the lists of a campaign's rate and flows."""

    upstream: Load
    downstream: Load
    levels: tuple[Level, ...]


class Search(Model):
    min: Rate
    max: Rate
    duration_s: float
    width: float
    trials: int
    loads: tuple[float, ...] = (0.1, 0.5, 0.9)  # shares of the NDR at which latency is then measured


def load_name(share: float) -> str:
    return f"{100 * share:g} %"


def case_name(frame: str, factors: Mapping[str, str]) -> str:
    return ", ".join([frame, *(f"{name} {value}" for name, value in factors.items())])


class Case(Levels):
    """All that tells a profile's and topology's cells apart."""

    frame: Frame
    searches: bool = False
    load: float | None = None
    scenario: Scenario | None = None  # of a WAN
    offerings: tuple[Offering, ...] = ()  # each with one load
    own_loads: Loads | None = None  # in place of the campaign's two
    swept: tuple[Level, ...] = ()

    @classmethod
    def of(cls, scenario: Scenario) -> "Case":
        size = scenario.flows[0].payload + UDP_HEADERS_BYTES
        return cls(frame=Frame(name=str(size), sizes=(size,)), scenario=scenario)

    @property
    def factors(self) -> dict[str, str]:
        if self.scenario:
            return self.scenario.factors
        levels = ((dimension, getattr(self, field)) for field, dimension in DIMENSIONS.items())
        factors = {dimension.factor: dimension.name(level) for dimension, level in levels if level is not None}
        factors |= {it.axis: it.text for it in self.swept}
        return factors | ({"load": load_name(self.load)} if self.load else {})

    @property
    def name(self) -> str:
        return case_name(self.frame.name, self.factors)


# A campaign lists the levels of each dimension in a field of its own.
if TYPE_CHECKING:
    _Listed = Model
else:
    _LISTS = {
        it.stored: (tuple[get_args(Levels.model_fields[field].annotation)[0], ...], (it.off,) * it.is_setting)
        for field, it in DIMENSIONS.items()
    }
    _Listed = create_model("_Listed", __base__=Model, **_LISTS)


class Campaign(_Listed):
    name: str
    profiles: tuple[Profile, ...]
    topologies: tuple[Topology, ...]
    frames: tuple[Frame, ...]
    search: Search | None = None
    upstream: Load  # from the LAN to the WAN
    downstream: Load
    swept: tuple[Loads, ...] = ()  # where a rate or the flows are a list; those two are then its first
    streams: tuple[Offering, ...] = ()  # in place of those two; the one frame profile then only names the cells
    warmup_s: float
    duration_s: float
    interval_s: float | None = None
    drain_s: float
    repetitions: int
    max_repetitions: int | None = None  # for cells whose gates are undecided
    quiet_wait_s: float = 120.0
    seed: int
    grouped: bool = False  # profiles that need the same boot run together
    gates: tuple[Gate, ...] = ()
    knobs_left_out: dict[str, str] = {}  # of an ablation, each with the reason
    wan: Wan | None = None
    tune: Space | None = None

    @property
    def levels(self) -> dict[str, tuple[Any, ...]]:
        return {field: getattr(self, dimension.stored) for field, dimension in DIMENSIONS.items()}

    def _mixes(self) -> Iterator[Case]:
        choices = [
            [(it.model_copy(update={"loads": (load,)}), it.levels_of(load)) for load in it.loads] for it in self.streams
        ]
        for frame, own, chosen in itertools.product(self.frames, self.swept or [None], itertools.product(*choices)):
            swept = own.levels if own else tuple(level for _, levels in chosen for level in levels)
            yield Case(frame=frame, offerings=tuple(it for it, _ in chosen), own_loads=own, swept=swept)

    def _axes(self) -> tuple[list[Case], dict[str, tuple[Any, ...]]]:
        """What is sent, and the dimensions that name cells. Each combination is a case."""
        sent = map(Case.of, self.wan.scenarios) if self.wan else self._mixes()
        return list(sent), {field: it for field, it in self.levels.items() if len(it) > DIMENSIONS[field].is_setting}

    @property
    def first_cases(self) -> list[Case]:
        """Those that wait for no search."""
        sent, levels = self._axes()
        return [
            case.model_copy(update={"searches": bool(self.search), **dict(zip(levels, chosen, strict=True))})
            for case, *chosen in itertools.product(sent, *levels.values())
        ]

    def cases_after(self, first: Case) -> list[Case]:
        loads = self.search.loads if self.search else ()
        return [first.model_copy(update={"searches": False, "load": load}) for load in loads]

    @property
    def cases(self) -> list[Case]:
        return [case for first in self.first_cases for case in (first, *self.cases_after(first))]

    @property
    def trials_per_round(self) -> int:
        """Without listing them, so that a limit is refused quickly."""
        sent, levels = self._axes()
        firsts = math.prod(map(len, (self.profiles, self.topologies, sent, *levels.values())))
        return firsts * (1 + len(self.search.loads) if self.search else 1)

    @property
    def trial_count(self) -> int:
        return self.trials_per_round * self.repetitions

    @property
    def looks(self) -> tuple[int, ...]:
        """After how many rounds a cell is judged. Each look widens every interval, so they are few."""
        looks, most = [self.repetitions], self.max_repetitions or self.repetitions
        while looks[-1] < most:
            looks.append(2 * looks[-1] if 3 * looks[-1] <= most else most)
        return tuple(looks)

    def look_at(self, round_number: int) -> int:
        """The look that a round leads up to."""
        return next(look for look in self.looks if look >= round_number)

    @property
    def samples_blocks(self) -> bool:
        """Whether it is a soak with too few rounds for an interval, so that parts of it stand in for them."""
        intervals = self.duration_s / self.interval_s if self.interval_s else 0
        return self.repetitions < ROUNDS_FOR_INTERVAL <= intervals * self.repetitions

    @property
    def needs_accepted(self) -> bool:
        return any(gate.kind == "max_slowdown" for gate in self.gates)

    def replays(self, case: Case) -> bool:
        return any((load.frame or case.frame).offsets_ns for _, _, load in self.loads(case))

    def loads(self, case: Case) -> list[tuple[str | None, Direction, Load]]:
        """What its trials send, each with its stream's name."""
        if case.offerings:
            return [(it.name, direction, it.loads[0]) for it in case.offerings for direction in it.directions]
        return [(None, direction, getattr(case.own_loads or self, direction)) for direction in DIRECTIONS]
