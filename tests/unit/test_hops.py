import pytest

from support.hosts import layout
from support.samples import measurement, port, stream
from vcpe.measure.hops import locate_losses

CHAIN = layout("tuned", "chain").running
UPSTREAM = [
    ("switch.lan.received", "between the tester and the switch's port lan"),
    ("switch.r1-lan.sent", "in the switch, between its ports lan and r1-lan"),
    ("r1.lan.received", "between the switch and router r1"),
    ("r1.wan.sent", "in router r1"),
    ("switch.r1-wan.received", "between router r1 and the switch"),
    ("switch.r2-lan.sent", "in the switch, between its ports r1-wan and r2-lan"),
    ("r2.lan.received", "between the switch and router r2"),
    ("r2.wan.sent", "in router r2"),
    ("switch.r2-wan.received", "between router r2 and the switch"),
    ("switch.wan.sent", "in the switch, between its ports r2-wan and wan"),
    ("tester", "between the switch's port wan and the tester"),
]


def located(gaps, lost, chain=CHAIN, corrupt=0, **more):
    counts = {name: 1200 - sum(n for at, n in gaps.items() if at <= index) for index, (name, _) in enumerate(UPSTREAM)}
    arrivals = port(received=counts.pop("tester"), corrupt=corrupt)
    seen = measurement(stream("upstream", lost=lost), lan=port(sent=1200), wan=arrivals)
    return [(loss.place, loss.frames, loss.drops) for loss in locate_losses(chain, seen, counts | more)]


@pytest.mark.parametrize("frames", [1, 100])
@pytest.mark.parametrize("index", range(len(UPSTREAM)))
def test_a_loss_is_put_at_its_hop(index, frames):
    assert located({index: frames}, frames) == [(UPSTREAM[index][1], frames, {})]


def test_two_hops_share_a_loss_and_give_their_own_counts():
    admitted = {"switch.r1-lan.tx_dropped": 30, "r2.drops.no_route": 10}
    assert located({1: 30, 7: 10}, 40, **admitted) == [
        (UPSTREAM[1][1], 30, {"tx_dropped": 30}),
        (UPSTREAM[7][1], 10, {"no_route": 10}),
    ]


def test_a_routers_arp_is_no_loss():
    assert located({3: 2, 5: 1, 10: 1}, 1) == [(UPSTREAM[5][1], 1, {})]
    assert located({3: 2}, 0) == []


def test_corrupt_frames_mute_routers_and_foreign_nodes():
    assert located({}, 5, corrupt=5) == [("to corruption on the way", 5, {})]
    assert located({2: 50}, 50, CHAIN.from_outside()) == [("in router r1", 50, {})]
    assert located({2: 50}, 50, CHAIN.model_copy(update={"switch": None})) == []
