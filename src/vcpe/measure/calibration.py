"""The tester's own floor: what it reads with nothing between its ports."""

from vcpe.addresses import Endpoint
from vcpe.host.shell import Host
from vcpe.measure.tester import Tester, measure
from vcpe.records.measurement import Calibration
from vcpe.spec.plan import Traffic

_DURATION_S, _WARMUP_S, _PPS_MAX = 1.0, 0.1, 1_000_000
_ADDRESSES = ("198.18.0.1", "198.18.0.2")
# In a network namespace that ends with the tester.
_VETH_PAIR = 'ip link add lan up type veth peer name wan; ip link set wan up; exec "$@"'


def calibrate(host: Host, tester: Tester, traffic: Traffic) -> Calibration:
    """With a trial's own frames and rate, since a cold send path is slower than a busy one."""
    times = {"duration_s": min(traffic.duration_s, _DURATION_S), "warmup_s": _WARMUP_S, "interval_s": None}
    streams = tuple(it.model_copy(update={"pps": min(it.pps, _PPS_MAX), "replay": None}) for it in traffic.streams)
    if rings := tester.drives_cards:
        looped = tester.model_copy(update={"ports": {"lan": "net_ring0", "wan": "net_ring1"}, "loops_back": True})
    else:
        enter = ("unshare", "--net", "sh", "-ec", _VETH_PAIR, "sh")
        looped = tester.model_copy(update={"ports": {"lan": "lan", "wan": "wan"}, "enter": enter})
    ends = [
        Endpoint(side="lan", address=_ADDRESSES[0], gateway=_ADDRESSES[not rings]),
        Endpoint(side="wan", address=_ADDRESSES[1], gateway=_ADDRESSES[rings]),
    ]
    seen = measure(host, looped, ends, traffic.model_copy(update=times | {"streams": streams}))
    return Calibration(**dict(seen), loop="a DPDK ring" if rings else "a veth pair")
