import itertools

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from vcpe.wan.graph import Link, Network
from vcpe.wan.placement import Demand, RouteFinder, place_greedily, place_optimally
from vcpe.wan.routing import ip_route

ROUTERS = ("a", "b", "c", "d", "e")
PAIRS = st.sampled_from(list(itertools.combinations(ROUTERS, 2)))
LINKS = st.builds(Link, ends=PAIRS, bps=st.integers(3, 10), queue=st.just(1), delay_ms=st.integers(1, 4))
WISHES = st.tuples(PAIRS, st.integers(1, 7), st.integers(0, 1), st.none() | st.integers(3, 9))


def routes(network, demand):
    """By trying every order of the routers."""
    between = [router for router in ROUTERS if router not in (demand.source, demand.destination)]
    for middle in (order for count in range(4) for order in itertools.permutations(between, count)):
        route = (demand.source, *middle, demand.destination)
        links = [network.hops.get(hop) for hop in itertools.pairwise(route)]
        has_room = all(link and link.bps >= demand.bps for link in links)
        if has_room and sum(link.delay_ms for link in links) <= (demand.max_delay_ms or 99):
            yield route


def worth(network, demands, placed):
    """Throughput at each priority, then hops saved. None if a link is overbooked."""
    taken = [(demand, placed[demand.name]) for demand in demands if placed.get(demand.name)]
    for hop, link in network.hops.items():
        if sum(demand.bps for demand, route in taken if hop in itertools.pairwise(route)) > link.bps:
            return None
    levels = [sum(demand.bps for demand, _ in taken if demand.priority == level) for level in (0, 1)]
    return *levels, -sum(len(route) - 1 for _, route in taken)


@settings(max_examples=150)
@given(
    st.lists(LINKS, min_size=4, max_size=8, unique_by=lambda link: link.ends), st.lists(WISHES, min_size=2, max_size=5)
)
def test_the_optimiser_matches_brute_force_and_the_greedy_one_never_beats_it(links, wishes):
    network = Network(routers=ROUTERS, hosts={}, links=links)
    demands = [Demand(str(index), *ends, *rest) for index, (ends, *rest) in enumerate(wishes)]
    options = {demand.name: found for demand in demands if (found := list(routes(network, demand)))}
    demands = [demand for demand in demands if demand.name in options]
    assume(demands)
    every = (dict(zip(options, it, strict=True)) for it in itertools.product(*([None, *it] for it in options.values())))
    best = max(filter(None, (worth(network, demands, placed) for placed in every)))

    room = {hop: link.bps for hop, link in network.hops.items()}
    finder = RouteFinder(network)
    found = {demand: finder.candidates(demand, room) for demand in demands}
    assert {demand.name: sorted(it) for demand, it in found.items()} == {key: sorted(it) for key, it in options.items()}
    optimal, greedy = (place(found, room) for place in (place_optimally, place_greedily))
    assert worth(network, demands, optimal) == best >= worth(network, demands, greedy)
    assert all(route in options[name] for placed in (optimal, greedy) for name, route in placed.items())


@pytest.mark.parametrize(("direct_bps", "route"), [(10, "ac"), (4, "abc")])
def test_plain_ip_takes_the_way_of_least_cost(direct_bps, route):
    links = [Link(ends=tuple(ends), bps=bps, queue=1) for ends, bps in (("ab", 10), ("bc", 10), ("ac", direct_bps))]
    network = Network(routers=ROUTERS, hosts={}, links=links)
    assert ("".join(ip_route(network, "a", "c")), ip_route(network, "a", "d")) == (route, [])
