"""The tester through a function alone: it opens flows, and it notices a function that only passes frames."""

import functools

import pytest

from support.device import GATEWAYS, OWN, running_device
from support.packets import packet, udp
from support.samples import shell_host
from vcpe.addresses import Endpoint
from vcpe.measure import proof
from vcpe.measure import tester as tester_module
from vcpe.runtimes.running import Running
from vcpe.spec.functions import Firewall, Nat, PlainRouter, Shaper, Stateful
from vcpe.spec.plan import Stream, Traffic

pytestmark = pytest.mark.lab

SHAPER = Shaper(upstream_bps=2_000_000, downstream_bps=8_000_000)


@pytest.fixture
def through(router_program, tester_program, tmp_path):
    """Calls `act` with the device, and with a way to send through it."""

    def call(implementation, function, act):
        with running_device(implementation, function, router_program, tmp_path) as device:
            device.outside.sh("ip address flush dev lan; ip address flush dev wan")
            ports = {"ports": {side: side for side in OWN}, "enter": device.outside.enter}
            tester = tester_module.Tester(program=str(tester_program), namespace=None, cpu=0, spins=False, **ports)
            ends = [
                Endpoint(side=it, address=GATEWAYS[it][4], gateway=OWN[it][4], opens_flows=opens)
                for it, opens in (("lan", isinstance(function, Stateful)), ("wan", False))
            ]
            return act(device, functools.partial(tester_module.measure, shell_host(tmp_path / "state"), tester, ends))

    return call


def faults(claimed):
    """The device is a chain's second function."""
    chain = Running(profile="p", topology="t", endpoints=(), vnfs=(), functions=(PlainRouter(), claimed))
    return lambda _, send: list(proof.find_faults(chain, send))


@pytest.mark.slow
@pytest.mark.parametrize("implementation", ["linux", "dpdk"])
@pytest.mark.parametrize("function", [Firewall(), Nat(), SHAPER], ids=lambda it: it.kind)
def test_a_function_that_works_is_proved(through, implementation, function):
    assert through(implementation, function, faults(function)) == []


@pytest.mark.parametrize(
    ("real", "claimed", "told"),
    [
        (PlainRouter(), Firewall(), ["passed the firewall r2", "reached the LAN on a flow that it had not opened"]),
        (Firewall(rules=0), Firewall(), ["passed the firewall r2"]),
        (Firewall(), Nat(), ["The NAT r2 has 198.18.2.1, but the LAN's frames come from 198.18.1.1"]),
        (PlainRouter(), SHAPER, ["passed upstream, where a shaper allows 2 Mbit/s", "passed downstream"]),
        (Shaper(upstream_bps=2_600_000, downstream_bps=8_000_000), SHAPER, ["passed upstream"]),
    ],
)
def test_one_that_does_not_is_named(through, real, claimed, told):
    found = through("linux", real, faults(claimed))
    assert [words in fault for words, fault in zip(told, found, strict=True)] == [True] * len(told)


@pytest.mark.slow
@pytest.mark.parametrize("implementation", ["linux", "dpdk"])
def test_the_tester_answers_on_the_ports_that_a_nat_chose_and_loses_what_it_could_not_open(through, implementation):
    def act(device, send):
        # Another host has the ports that the tester's first ten flows would keep.
        for flow in range(10):
            device.send("lan", packet("198.18.0.7", GATEWAYS["wan"][4], udp(49184, 49184 - flow)))
        stream = Stream(direction="downstream", pps=400, sizes=(64, 1517), flows=100)
        return send(Traffic(streams=(stream,), warmup_s=0, duration_s=0.5, drain_s=0.2)), device.drops()

    seen, drops = through(implementation, Nat(flows=90), act)
    (stream,) = seen.streams
    assert (stream.flows_opened, stream.opened_from) == (80, OWN["wan"][4])
    assert stream.lost == drops["no_flow"] == pytest.approx(stream.sent / 5, abs=20)
    assert seen.ports["lan"].corrupt == 0
