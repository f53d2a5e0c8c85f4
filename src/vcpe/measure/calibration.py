"""The tester's own floor: what it reads with nothing between its ports."""

from vcpe.addresses import endpoint
from vcpe.host.shell import Host
from vcpe.measure.tester import Tester, measure, plan_tester
from vcpe.measure.validity import unanswered
from vcpe.node.machine import Machine
from vcpe.records.measurement import Calibration
from vcpe.spec.plan import Traffic

_DURATION_S, _WARMUP_S, _PPS_MAX = 1.0, 0.1, 1_000_000
# In a network namespace that ends with the tester.
_VETH_PAIR = 'ip link add lan up type veth peer name wan; ip link set wan up; exec "$@"'


def _looped(machine: Machine, tester: Tester) -> tuple[Tester, str]:
    """With what joins its ports."""
    if cabled := machine.vars.floor_ports:
        return plan_tester(machine, tester.program, cabled), f"a cable from {cabled.lan} to {cabled.wan}"
    if tester.drives_cards:
        rings = {"lan": "net_ring0", "wan": "net_ring1"}
        return tester.model_copy(update={"ports": rings, "loops_back": True}), "a DPDK ring"
    enter = ("unshare", "--net", "sh", "-ec", _VETH_PAIR, "sh")
    return tester.model_copy(update={"ports": {"lan": "lan", "wan": "wan"}, "enter": enter}), "a veth pair"


def calibrate(host: Host, machine: Machine, tester: Tester, traffic: Traffic) -> Calibration:
    """With a trial's own frames and rate, since a cold send path is slower than a busy one."""
    times = {"duration_s": min(traffic.duration_s, _DURATION_S), "warmup_s": _WARMUP_S, "interval_s": None}
    streams = tuple(
        it.model_copy(update={"pps": min(it.pps * traffic.tenants, _PPS_MAX), "replay": None}) for it in traffic.streams
    )
    looped, loop = _looped(machine, tester)
    ipv6, (lan, wan) = any(it.ip == 6 for it in streams), (1, 2) if looped.loops_back else (2, 1)
    ends = [endpoint("lan", 0, 1, lan, ipv6), endpoint("wan", 0, 2, wan, ipv6)]
    seen = measure(host, looped, ends, traffic.model_copy(update=times | {"streams": streams, "tenants": 1}))
    if machine.vars.floor_ports and unanswered(seen):
        raise host.error(f"no frame passes over {loop}. Join those two ports, or remove lab_floor_ports.")
    return Calibration(**dict(seen), loop=loop)
