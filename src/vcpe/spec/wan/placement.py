"""Traffic engineering: one path for each demand, or none, within the links' rates and its own delay limit."""

import contextlib
import ctypes
import itertools
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vcpe.spec.wan.graph import Hop, Network

Route = tuple[str, ...]
Placement = dict[str, Route]  # by demand; one that found no room is left out

_STEPS_MAX = 50_000  # for one demand
_STEPS_IN_ALL_MAX = 500_000  # for a campaign; about a second
# Branches times candidate routes, which is up to a minute. A limit in seconds would depend on the machine's load.
_SOLVER_WORK, _BRANCHES_MIN = 1_000_000, 20


@dataclass(frozen=True)
class Demand:
    name: str
    source: str
    destination: str
    bps: float
    priority: int = 0
    max_delay_ms: float | None = None


Options = Mapping[Demand, Sequence[Route]]


class RouteFinder:
    """For all of a campaign's cases, which mostly repeat each other's searches."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._found: dict[tuple[object, ...], list[Route]] = {}
        self._steps = 0

    def candidates(self, demand: Demand, room: Mapping[Hop, float]) -> list[Route]:
        """Every route without a loop that the demand could have alone, the shortest first."""
        usable = tuple(hop for hop in self._network.hops if room[hop] >= demand.bps)
        search = (demand.source, demand.destination, demand.max_delay_ms, usable)
        if not (routes := self._found.get(search) or sorted(self._search(demand, usable), key=len)):
            limit = "" if demand.max_delay_ms is None else f" within {demand.max_delay_ms:g} ms"
            raise ValueError(
                f'"{demand.name}" needs {demand.bps / 1e6:.4g} Mbit/s with its headers from {demand.source} to '
                f"{demand.destination}{limit}, which no path has even for it alone. Ask for less, or add a link."
            )
        self._found[search] = routes
        return routes

    def _search(self, demand: Demand, usable: Sequence[Hop]) -> Iterator[Route]:
        onward: dict[str, list[tuple[str, float]]] = {router: [] for router in self._network.routers}
        # Reversed, so that they leave the stack in the links' order, which breaks ties between routes.
        for hop in reversed(usable):
            onward[hop[0]].append((hop[1], self._network.hops[hop].delay_ms))
        most_ms = math.inf if demand.max_delay_ms is None else demand.max_delay_ms + 1e-9
        stack: list[tuple[Route, float]] = [((demand.source,), 0)]
        steps = 0
        while stack:
            if steps > _STEPS_MAX:
                raise ValueError(
                    f'"{demand.name}" has too many possible paths. Lower its max_delay, or give it a path.'
                )
            steps += 1
            route, delay_ms = stack.pop()
            if route[-1] == demand.destination:
                yield route
                continue
            for far, link_ms in onward[route[-1]]:
                if far not in route and delay_ms + link_ms <= most_ms:
                    stack.append(((*route, far), delay_ms + link_ms))
        self._steps += steps
        if self._steps > _STEPS_IN_ALL_MAX:
            raise ValueError(
                f'"{demand.name}" and those before it have too many possible paths, over all cases. '
                "Lower their max_delay, or split the campaign."
            )


def place_greedily(demands: Options, room: Mapping[Hop, float]) -> Placement:
    """By priority and then the largest first, each on the shortest path that still has room."""
    left, placed = dict(room), {}
    for demand in sorted(demands, key=lambda demand: (demand.priority, -demand.bps)):
        for route in demands[demand]:
            if all(left[hop] >= demand.bps for hop in itertools.pairwise(route)):
                left |= {hop: left[hop] - demand.bps for hop in itertools.pairwise(route)}
                placed[demand.name] = route
                break
    return placed


@contextlib.contextmanager
def _without_standard_output() -> Iterator[None]:
    """HiGHS prints some lines whatever it is told, through the C library's own buffer."""
    kept = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


def place_optimally(demands: Options, room: Mapping[Hop, float]) -> Placement:
    """The most throughput at each priority in turn, and then the fewest hops. A higher one may still move aside."""
    # Here, because SciPy takes a second to load.
    import numpy as np
    from scipy.optimize import Bounds, LinearConstraint, milp

    choices = [(demand, route) for demand, routes in demands.items() for route in routes]
    unit = max(demand.bps for demand in demands) / 1000
    sizes = np.array([demand.bps / unit for demand, _ in choices])
    crosses = np.array([[hop in itertools.pairwise(route) for _, route in choices] for hop in room])
    constraints = [
        LinearConstraint(crosses * sizes, ub=[bps / unit for bps in room.values()]),
        LinearConstraint(np.array([[each is demand for each, _ in choices] for demand in demands], float), ub=1),
    ]
    levels = sorted({demand.priority for demand in demands})
    goals = [-sizes * [demand.priority == level for demand, _ in choices] for level in levels]
    for goal in (*goals, crosses.sum(axis=0)):
        options = {"node_limit": max(_BRANCHES_MIN, _SOLVER_WORK // len(choices)), "mip_rel_gap": 0}
        with _without_standard_output():
            found = milp(goal, constraints=constraints, integrality=1, bounds=Bounds(0, 1), options=options)
        if not found.success:
            raise ValueError('is too hard to solve exactly. Write "placement: greedy", or give the flows a max_delay.')
        constraints.append(LinearConstraint(goal, ub=goal @ found.x.round() + 1e-4))
    return {demand.name: route for (demand, route), chosen in zip(choices, found.x, strict=True) if chosen > 0.5}
