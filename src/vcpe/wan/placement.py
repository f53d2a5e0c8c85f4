"""Traffic engineering: one path for each demand, or none, within the links' rates and its own delay limit."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from vcpe.wan.graph import Hop, Network

Route = tuple[str, ...]
Placement = dict[str, Route]  # by demand; one that found no room is left out

_STEPS_MAX = 50_000
_SOLVER_S = 20


@dataclass(frozen=True)
class Demand:
    name: str
    source: str
    destination: str
    bps: float
    priority: int = 0
    max_delay_ms: float | None = None


def candidates(network: Network, demand: Demand, room: Mapping[Hop, float]) -> list[Route]:
    """Every route without a loop that the demand could have alone, the shortest first."""
    links, steps = network.hops, itertools.count()

    def extend(route: Route, delay_ms: float) -> Iterator[Route]:
        if next(steps) > _STEPS_MAX:
            raise ValueError(f'"{demand.name}" has too many possible paths. Lower its max_delay, or give it a path.')
        if route[-1] == demand.destination:
            yield route
            return
        for hop, link in links.items():
            in_time = demand.max_delay_ms is None or delay_ms + link.delay_ms <= demand.max_delay_ms + 1e-9
            if hop[0] == route[-1] and hop[1] not in route and room[hop] >= demand.bps and in_time:
                yield from extend((*route, hop[1]), delay_ms + link.delay_ms)

    if not (routes := sorted(extend((demand.source,), 0), key=len)):
        limit = "" if demand.max_delay_ms is None else f" within {demand.max_delay_ms:g} ms"
        raise ValueError(
            f'"{demand.name}" needs {demand.bps / 1e6:.4g} Mbit/s with its headers from {demand.source} to '
            f"{demand.destination}{limit}, which no path has even for it alone. Ask for less, or add a link."
        )
    return routes


def place_greedily(network: Network, demands: Sequence[Demand], room: Mapping[Hop, float]) -> Placement:
    """By priority and then the largest first, each on the shortest path that still has room."""
    left, placed = dict(room), {}
    for demand in sorted(demands, key=lambda demand: (demand.priority, -demand.bps)):
        for route in candidates(network, demand, room):
            if all(left[hop] >= demand.bps for hop in itertools.pairwise(route)):
                left |= {hop: left[hop] - demand.bps for hop in itertools.pairwise(route)}
                placed[demand.name] = route
                break
    return placed


def place_optimally(network: Network, demands: Sequence[Demand], room: Mapping[Hop, float]) -> Placement:
    """The most throughput at each priority in turn, and then the fewest hops. A higher one may still move aside."""
    # Here, because SciPy takes a second to load.
    import numpy as np
    from scipy.optimize import Bounds, LinearConstraint, milp

    choices = [(demand, route) for demand in demands for route in candidates(network, demand, room)]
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
        options = {"time_limit": _SOLVER_S, "mip_rel_gap": 0}
        found = milp(goal, constraints=constraints, integrality=1, bounds=Bounds(0, 1), options=options)
        if not found.success:
            raise ValueError(f'cannot be solved within {_SOLVER_S} s. Write "placement: greedy".')
        constraints.append(LinearConstraint(goal, ub=goal @ found.x.round() + 1e-4))
    return {demand.name: route for (demand, route), chosen in zip(choices, found.x, strict=True) if chosen > 0.5}
