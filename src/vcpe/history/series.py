"""Which nights belong together. A series is of one cell under the same conditions, whatever ran in between."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from vcpe.history.changes import Values
from vcpe.history.digest import Digest, Measured
from vcpe.history.nights import Night
from vcpe.records.run import Environment
from vcpe.spec.dimensions import DIMENSIONS
from vcpe.spec.metrics import METRICS, TIMES
from vcpe.spec.plan import Key, Place

ESTABLISHED_DAYS = 3

Conditions = tuple[tuple[str, str, str], ...]  # each a kind of difference, a name and a value


def conditions_of(cell: Place, environment: Environment) -> Conditions:
    # These list cells, which do not bear on each other.
    lists = [it.key for it in DIMENSIONS.values() if it.factor in cell.factors or not it.is_setting]

    def bears(name: str) -> bool:
        kind, _, which = name.partition(" ")
        own = {"profile": cell.profile, "topology": cell.topology}.get(kind, which)
        return which == own and name not in ("topologies", "frames", *lists)

    campaign = {name: value.partition(", loads ")[0] for name, value in environment.campaign.items() if bears(name)}
    if capture := re.search(rf"(?:^|, )({re.escape(cell.frame)} \(\w+\))", environment.campaign["frames"]):
        campaign["frames"] = capture[1]
    hardware = [it for it in environment.hardware.items() if it[0].startswith((f"{cell.profile}: ", "tester: "))]
    return (*(("campaign", *it) for it in sorted(campaign.items())), *(("hardware", *it) for it in hardware))


def _night_values(cell: Measured) -> Values:
    """A time is that of a typical quiet round, and a maximum the largest. Each is NaN where there is none."""
    found: dict[str, float | None] = dict(cell.figures)
    for metric in TIMES:
        if not (rounds := cell.rounds_us.get(metric.name)):
            found.pop(metric.name, None)
        elif metric.is_extreme:
            found[metric.name] = metric.worst(rounds)
        else:
            found[metric.name] = round(math.exp(sum(map(math.log, rounds)) / len(rounds)), 3)
    return np.array([found.get(name) for name in METRICS], float)


@dataclass(frozen=True, slots=True)
class Visit:
    night: Night
    environment: Environment
    values: Values  # one for each of METRICS
    era: "Era"


@dataclass(eq=False)
class Era:
    """A cell under one set of conditions."""

    place: Place
    conditions: Conditions
    visits: list[Visit] = field(default_factory=list)

    @property
    def is_established(self) -> bool:
        return days_of(self.visits) >= ESTABLISHED_DAYS


def days_of(visits: Sequence[Visit]) -> int:
    return len({visit.night.started.date() for visit in visits})


class Collector:
    def __init__(self) -> None:
        self._cells: dict[Key, dict[Conditions, Era]] = {}
        # Most nights have the same environment, which is then kept once.
        self._environments: dict[str, tuple[Environment, dict[Key, Era]]] = {}

    def take(self, night: Night, digest: Digest) -> None:
        """Without an A/A control, which would only repeat its reference."""
        environment, eras = self._environments.setdefault(
            digest.environment.model_dump_json(), (digest.environment, {})
        )
        for cell in (it for it in digest.measured if f"profile {it.profile}" in environment.campaign):
            if (key := cell.key) not in eras:
                era = Era(Place(**dict(cell)), conditions_of(cell, environment))
                eras[key] = self._cells.setdefault(key, {}).setdefault(era.conditions, era)
            eras[key].visits.append(Visit(night, environment, _night_values(cell), eras[key]))

    def cells(self) -> Iterator[list[Era]]:
        """Each cell's eras, and their visits, in order of time."""
        for eras in self._cells.values():
            for era in eras.values():
                era.visits.sort(key=when)
            yield sorted(eras.values(), key=lambda era: when(era.visits[0]))


def when(visit: Visit) -> tuple[object, ...]:
    return visit.night.started, visit.night.run
