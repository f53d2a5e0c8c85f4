from ipaddress import ip_address, ip_interface, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.samples import facts, layout
from vcpe.lab import chain
from vcpe.lab.facts import Cpu
from vcpe.lab.placement import place


@pytest.mark.parametrize("count", [1, 2, 5, 16])
def test_routes_lead_through_every_router_both_ways(count):
    routers = chain.routers(count)
    owners = {str(ip_interface(i.address).ip): router for router in routers for i in router.interfaces}
    lan, wan = chain.endpoints(count)
    for start, end, expected in ((lan, wan, routers), (wan, lan, routers[::-1])):
        target, visited = ip_address(end.address), [owners[start.gateway]]
        while not any(target in ip_interface(i.address).network for i in visited[-1].interfaces):
            (route,) = [route for route in visited[-1].routes if target in ip_network(route.network)]
            visited.append(owners[route.gateway])
        assert visited == expected


def test_both_kinds_of_router_get_the_same_addresses_and_routes():
    linux, dpdk = (layout(profile, "chain-3").routers for profile in ("baseline", "tuned"))
    assert [(r.interfaces, r.routes) for r in linux] == [(r.interfaces, r.routes) for r in dpdk]


def test_the_baseline_takes_the_kernel_datapath_where_there_is_one():
    with_module, without = layout("baseline", host=facts(kernel_datapath=True)), layout("baseline")
    assert (with_module.switch.datapath, with_module.bridge.datapath_type) == ("kernel", "system")
    assert (without.switch.datapath, without.bridge.datapath_type) == ("userspace", "netdev")


@pytest.mark.parametrize(
    ("cpus", "topology", "yields"), [(2, "single", True), (3, "single", False), (3, "chain", True), (5, "chain", False)]
)
def test_a_router_spins_only_on_a_core_of_its_own(cpus, topology, yields):
    routers = layout("tuned", topology, facts(cpus)).routers
    assert {"--yield" in router.daemon.argv for router in routers} == {yields}


def test_an_unpinned_router_yields_however_many_cores_there_are():
    assert "--yield" in layout(host=facts(16), pinning=False).routers[0].daemon.argv


@given(cores=st.integers(2, 32), threads=st.integers(1, 4), nodes=st.integers(1, 4))
def test_the_switchs_poller_has_a_whole_core_on_the_same_node(cores, threads, nodes):
    total = cores * nodes
    cpus = [Cpu(id=cpu, core=cpu % total, node=cpu % total // cores) for cpu in range(total * threads)]
    placed = place(cpus)
    others = [cpus[cpu] for cpu in (placed.tester, *placed.routers, *placed.housekeeping)]
    assert cpus[placed.pmd].core not in {cpu.core for cpu in others}
    assert {cpu.node for cpu in others} == {cpus[placed.pmd].node}
    assert not placed.tester_spins or placed.tester not in (*placed.routers, *placed.housekeeping)
