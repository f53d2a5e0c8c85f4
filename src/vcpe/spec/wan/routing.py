"""Plain IP routing: the shortest way, with a link's cost the inverse of its rate, as in OSPF."""

import functools
import heapq
from collections.abc import Mapping

from vcpe.spec.wan.graph import Network


@functools.lru_cache
def next_hops(network: Network, destination: str) -> Mapping[str, str]:
    """For each router that can reach the destination router. Ties go to the router that is listed first."""
    found: dict[str, str] = {}
    hops, order = network.hops, network.routers.index
    waiting = [(0.0, order(destination), destination, destination)]
    while waiting:
        cost, _, via, router = heapq.heappop(waiting)
        if router not in found:
            found[router] = via
            for (near, far), link in hops.items():
                if far == router:
                    heapq.heappush(waiting, (cost + 1e9 / link.bps, order(router), router, near))
    return found


def ip_route(network: Network, source: str, destination: str) -> list[str]:
    """Routers, with both ends. Empty where no link leads there."""
    towards, route = next_hops(network, destination), [source]
    while route[-1] != destination:
        if route[-1] not in towards:
            return []
        route.append(towards[route[-1]])
    return route
