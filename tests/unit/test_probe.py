import pytest

from support.hosts import layout
from support.samples import measurement, port, stream
from vcpe.measure.probe import find_faults, traffic

CHAIN = layout("tuned", "chain").running
UPSTREAM = [
    ("switch.lan.received", "never reach the switch's port lan"),
    ("switch.r1-lan.sent", "stop in the switch, between its ports lan and r1-lan"),
    ("r1.lan.received", "stop between the switch and router r1"),
    ("r1.wan.sent", "stop in router r1"),
    ("switch.r1-wan.received", "stop between router r1 and the switch"),
    ("switch.r2-lan.sent", "stop in the switch, between its ports r1-wan and r2-lan"),
    ("r2.lan.received", "stop between the switch and router r2"),
    ("r2.wan.sent", "stop in router r2"),
    ("switch.r2-wan.received", "stop between router r2 and the switch"),
    ("switch.wan.sent", "stop in the switch, between its ports r2-wan and wan"),
    (None, "not intact to the tester's WAN port"),
]


def probed(**upstream):
    return measurement(stream("upstream", **{"hops": (2, 2)} | upstream), stream("downstream", hops=(2, 2)))


def test_frames_that_pass_give_no_fault():
    assert find_faults(CHAIN, probed(), {}) == []


@pytest.mark.parametrize("reached", range(len(UPSTREAM)))
def test_the_first_hop_that_frames_miss_is_named(reached):
    stray = dict.fromkeys([counter for counter, _ in UPSTREAM[:-1]], 3)
    moved = stray | {counter: 1000 for counter, _ in UPSTREAM[:reached]}
    (fault,) = find_faults(CHAIN, probed(received=0), moved)
    assert fault.startswith("upstream frames")
    assert UPSTREAM[reached][1] in fault


def test_a_loss_too_heavy_for_a_short_mtu_is_traced_to_its_hop():
    moved = {counter: 1000 for counter, _ in UPSTREAM[:3]} | {"r1.wan.sent": 80}
    assert find_faults(CHAIN, probed(received=80), moved) == [
        "only 80 of 1000 upstream frames arrive. The others stop in router r1, which does not send them on."
    ]


def test_a_routers_drop_reasons_are_shown():
    moved = {counter: 1000 for counter, _ in UPSTREAM[:3]} | {"r1.drops.no_route": 1000}
    assert "(its drops: 1000 no_route)" in find_faults(CHAIN, probed(received=0), moved)[0]


def test_unanswered_arp_is_traced_too():
    seen = measurement(wan=port(resolved=False, arp_requests=80))
    moved = dict.fromkeys(["switch.wan.received", "switch.r2-wan.sent", "r2.wan.received"], 80)
    assert find_faults(CHAIN, seen, moved) == [
        "ARP requests from the tester's WAN port stop in router r2, which does not answer them on its WAN port."
    ]


@pytest.mark.parametrize(
    ("upstream", "cause"),
    [
        ({"hops": (1, 1)}, "should cross 2 routers, but their TTL fell by 1"),
        ({"received": 500}, "MTU of 1500"),
        ({"sent": 0, "received": 0}, "cannot be sent"),
    ],
)
def test_other_faults(upstream, cause):
    assert cause in find_faults(CHAIN, probed(**upstream), {})[0]


@pytest.mark.parametrize(
    ("came", "swapped"), [((81, 163), True), ((163, 81), False), ((0, 160), False), ((0, 0), False)]
)
def test_swapped_cables_are_told_by_how_often_each_port_asked(came, swapped):
    seen = measurement(lan=port(resolved=False, arp_requests=160), wan=port(resolved=False, arp_requests=80))
    moved = dict(zip(("switch.lan.received", "switch.wan.received"), came, strict=True))
    told = " ".join(find_faults(CHAIN, seen, moved))
    assert ("the tester's LAN port reaches the node's wan, and its WAN port lan" in told) == swapped


def test_the_probes_largest_frame_fills_the_chains_mtu():
    chains = [CHAIN.model_copy(update={"mtu": mtu}) for mtu in (1500, 1442)]
    assert [traffic(chain).streams[0].sizes for chain in chains] == [(64, 1518), (64, 1460)]
