import re
from ipaddress import ip_address, ip_interface, ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.hosts import PORTS, facts, layout, server
from vcpe import addresses
from vcpe.cpus.lscpu import Cpu
from vcpe.node.placement import place


@pytest.mark.parametrize("count", [1, 2, 5, 16])
def test_routes_lead_through_every_router_both_ways(count):
    routers = addresses.routers(count)
    owners = {str(ip_interface(i.address).ip): router for router in routers for i in router.interfaces}
    lan, wan = addresses.endpoints(count)
    for start, end, expected in ((lan, wan, routers), (wan, lan, routers[::-1])):
        target, visited = ip_address(end.address), [owners[start.gateway]]
        while not any(target in ip_interface(i.address).network for i in visited[-1].interfaces):
            (route,) = [route for route in visited[-1].routes if target in ip_network(route.network)]
            visited.append(owners[route.gateway])
        assert visited == expected


def test_both_kinds_of_router_get_the_same_addresses_and_routes():
    linux, dpdk = (layout(profile, "chain-3").vnfs for profile in ("baseline", "tuned"))
    assert len(linux) == 3
    assert [(r.interfaces, r.routes) for r in linux] == [(r.interfaces, r.routes) for r in dpdk]


def test_the_baseline_takes_the_kernel_datapath_where_there_is_one():
    with_module, without = layout("baseline", host=facts(kernel_datapath=True)), layout("baseline")
    assert (with_module.switch.datapath, with_module.bridge.datapath_type) == ("kernel", "system")
    assert (without.switch.datapath, without.bridge.datapath_type) == ("userspace", "netdev")
    assert (with_module.receive_cpu, without.receive_cpu, layout("baseline", machine=server()).receive_cpu) == (
        1,
        None,
        None,
    )


@pytest.mark.parametrize(
    ("cpus", "topology", "knobs", "idle", "awake_cpu"),
    [
        (2, "single", {}, "doze", 0),
        (2, "chain", {}, "block", 0),
        (3, "single", {}, "spin", None),
        (3, "chain", {}, "block", 1),
        (5, "chain", {}, "spin", None),
        (2, "chain", {"datapath": "userspace"}, "nap", 0),
        (2, "chain", {"polling_idle": False}, "block", None),
        (16, "single", {"pinning": False}, "nap", None),
    ],
)
def test_a_router_spins_only_on_a_core_of_its_own(cpus, topology, knobs, idle, awake_cpu):
    routers = layout("tuned", topology, facts(cpus), **knobs).vnfs
    assert {(router.daemon.argv[-1], router.awake_cpu) for router in routers} == {(f"--idle={idle}", awake_cpu)}


@given(cores=st.integers(2, 32), threads=st.integers(1, 4), nodes=st.integers(1, 4))
def test_the_switchs_poller_has_a_whole_core_on_the_same_node(cores, threads, nodes):
    total = cores * nodes
    cpus = [Cpu(id=cpu, core=cpu % total, node=cpu % total // cores) for cpu in range(total * threads)]
    placed = place(cpus)
    others = [cpus[cpu] for cpu in (placed.tester, *placed.routers, *placed.housekeeping)]
    assert cpus[placed.pmds[0]].core not in {cpu.core for cpu in others}
    assert {cpu.node for cpu in others} == {cpus[placed.pmds[0]].node}
    assert placed.tester_spins == (placed.tester not in (*placed.routers, *placed.housekeeping)) == (cores >= 5)


def test_a_server_gives_the_switch_only_its_cabled_cards_and_pins_each_queue_to_a_pmd():
    planned = layout("tuned", "chain", machine=server(driver="vfio-pci"))
    assert planned.switch.other_config["dpdk-extra"].startswith(f"-a {PORTS['lan']} -a {PORTS['wan']} --")
    assert planned.switch.other_config["pmd-cpu-mask"] == "0x1010"
    assert [port.options["dpdk-devargs"] for port in planned.bridge.ports if port.type == "dpdk"] == [*PORTS.values()]
    assert sorted(port.other_config["pmd-rxq-affinity"] for port in planned.bridge.ports) == ["0:12"] * 3 + ["0:4"] * 3


def test_a_baseline_server_uses_the_kernels_names_and_gives_its_guests_every_fast_path():
    planned = layout("baseline", machine=server("baseline", runtime="qemu"))
    argv = " ".join(planned.vnfs[0].daemon.argv)
    assert planned.running.edge_ports == {"lan": "ens1f0", "wan": "ens1f1"}
    assert ("-accel kvm" in argv, argv.count("vhost=on"), "memory-backend-ram" in argv) == (True, 2, True)
    assert (planned.vnfs[0].after, planned.vnfs[0].daemon.cpus) == ("", ())


def test_a_tuned_guest_has_a_core_and_gigantic_pages_on_the_cards_node():
    routers = layout("tuned", "chain", machine=server(runtime="qemu")).vnfs
    assert [re.findall(r'"CPU (\d)/"\*\) cpu=(\d+)', it.after) for it in routers] == [
        [("0", "13"), ("1", "5")],
        [("0", "14"), ("1", "6")],
    ]
    argv = " ".join(routers[0].daemon.argv)
    assert "share=on,id=ram,size=1024M,hugetlb=on,hugetlbsize=1024M,prealloc=on,host-nodes=1,policy=bind" in argv
    assert (argv.count("vhost-user"), "vectors=0" in argv) == (2, False)
