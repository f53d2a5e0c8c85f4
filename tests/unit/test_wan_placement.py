import itertools
import json
import random
import sys
from types import SimpleNamespace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from support.cli import call
from support.lab import run
from vcpe.spec.wan.graph import Link, Network
from vcpe.spec.wan.placement import Demand, RouteFinder, place_greedily, place_optimally
from vcpe.spec.wan.routing import ip_route

ROUTERS = ("a", "b", "c", "d", "e")
PAIRS = st.sampled_from(list(itertools.combinations(ROUTERS, 2)))
LINKS = st.builds(Link, ends=PAIRS, bps=st.integers(3, 10), queue=st.just(1), delay_ms=st.integers(1, 4))
DEMANDS = st.tuples(PAIRS, st.integers(1, 7), st.integers(0, 1), st.none() | st.integers(3, 9))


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
    st.lists(LINKS, min_size=4, max_size=8, unique_by=lambda link: link.ends), st.lists(DEMANDS, min_size=2, max_size=5)
)
def test_the_optimiser_matches_brute_force_and_the_greedy_one_never_beats_it(links, overrides):
    network = Network(routers=ROUTERS, hosts={}, links=links)
    demands = [Demand(str(index), *ends, *rest) for index, (ends, *rest) in enumerate(overrides)]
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


def grid(tmp_path, cases):
    """Twelve routers in four rows, and more flows than fit."""
    names, chance = [f"r{n}" for n in range(12)], random.Random(1)
    pairs = [(n, n + 1) for n in range(12) if n % 3 < 2] + [(n, n + 3) for n in range(9)]
    network = {"routers": names, "hosts": {f"h{n}": names[n] for n in (0, 2, 9, 11)}}
    network["links"] = [{"ends": [names[a], names[b]], "rate": "10 Mbps"} for a, b in pairs]
    flows = {
        f"f{n}": dict(zip(("from", "to"), chance.sample(sorted(network["hosts"]), 2), strict=True))
        | {"rate": f"{chance.uniform(2, 8):.2f} Mbps", "payload": 1200, "path": "auto"}
        for n in range(7)
    }
    factors = {"case": [{"name": f"c{n}"} for n in range(cases)]}
    (tmp_path / "wan.yml").write_text(
        json.dumps({"network": network, "flows": flows, "factors": factors, "duration": "3 s"})
    )
    return tmp_path / "wan.yml"


def test_a_large_plan_shows_progress_and_its_json_is_alone_whatever_the_solver_prints(tmp_path):
    chatty = "m = s.milp; s.milp = lambda *a, **k: (ctypes.CDLL(None).puts(b'HiGHS'), m(*a, **k))[1]"
    script = f"import ctypes, scipy.optimize as s; {chatty}; from vcpe.cli.main import main; main()"
    done = run(sys.executable, "-c", script, "plan", grid(tmp_path, 2), "--json")
    assert len(json.loads(done.stdout)["trials"]) == 6
    assert done.stderr.splitlines() == [f"Placing the flows of case {n} of 2." for n in (1, 2)]


def test_the_solver_is_bounded_by_its_work_and_not_by_the_clock(tmp_path, monkeypatch):
    asked = []

    def milp(*_, options, **__):
        asked.append(options)
        return SimpleNamespace(success=False)

    monkeypatch.setattr("scipy.optimize.milp", milp)
    done = call("plan", grid(tmp_path, 1))
    assert (done.returncode, 'Write "placement: greedy"' in done.stderr, set(asked[0])) == (
        2,
        True,
        {"node_limit", "mip_rel_gap"},
    )
