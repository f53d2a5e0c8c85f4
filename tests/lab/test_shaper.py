"""The shaper alone, between the tester's two ports."""

import json

import pytest

from support import ROOT
from support.device import GATEWAYS, OWN, host, running_device
from support.lab import succeed
from support.packets import packet, udp
from vcpe.spec.functions import Shaper

pytestmark = pytest.mark.lab

SHAPER = Shaper(upstream_bps=2_000_000, downstream_bps=10_000_000)
CALL, CALL_PPS, SECONDS = 218, 200, 2


def wire_bits(sizes):
    return 8 * (sum(sizes) / len(sizes) + 20)


@pytest.fixture(params=["linux", "dpdk"])
def device(request, router_program, tmp_path):
    with running_device(request.param, SHAPER, router_program, tmp_path) as made:
        yield made


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [(64,), (64, 594, 64, 1518, 64, 594)], ids=["shorter than a call's", "mixed"])
def test_with_bulk_at_twice_the_rate_calls_pass_and_the_line_is_full(device, tester_program, sizes):
    check_under_overload(device, tester_program, sizes)


@pytest.mark.slow
def test_the_rate_holds_where_dpdk_has_misjudged_its_timer(router_program, tester_program, compile_c, tmp_path):
    library = compile_c("half_hz.so", ROOT / "tests/lab/half_hz.c", flags=["-shared", "-fPIC"])
    program = tmp_path / "router"
    program.write_text(f'#!/bin/sh\nLD_PRELOAD={library} exec {router_program} "$@"\n')
    program.chmod(0o755)
    with running_device("dpdk", SHAPER, program, tmp_path) as device:
        check_under_overload(device, tester_program, (594,))


def check_under_overload(device, tester_program, sizes):
    rates = {"from=0,to=1": SHAPER.upstream_bps, "from=1,to=0": SHAPER.downstream_bps}
    options = [f"--port=device={side},address={GATEWAYS[side][4]},gateway={OWN[side][4]}" for side in OWN]
    for way, rate in rates.items():
        options += [f"--stream={way},pps={CALL_PPS},sizes={CALL},dscp=46"]
        options += [f"--stream={way},pps={2 * rate / wire_bits(sizes)},sizes={':'.join(map(str, sizes))}"]
    device.outside.sh("ip address flush dev lan; ip address flush dev wan")
    before = received_bits(device)
    times = [f"--duration={SECONDS}", "--drain=0.5"]
    streams = json.loads(succeed(*device.outside.enter, tester_program, *options, *times))["streams"]

    calls, bulk = streams[::2], streams[1::2]
    assert [it["received"] for it in calls] == [it["sent"] for it in calls]
    assert device.drops() == {"shaped": sum(it["sent"] - it["received"] for it in bulk)}
    for side, rate, stream in zip(("wan", "lan"), rates.values(), bulk, strict=True):
        lasted_s = stream["arrival_span_ns"] / 1e9
        assert (received_bits(device)[side] - before[side]) / lasted_s == pytest.approx(rate, rel=0.05)


def received_bits(device):
    links = {it["ifname"]: it["stats64"]["rx"] for it in json.loads(device.outside.sh("ip -json -stats link"))}
    return {side: 8 * (links[side]["bytes"] + 24 * links[side]["packets"]) for side in OWN}


@pytest.mark.parametrize("version", [4, 6])
def test_ef_overtakes_a_full_queue_and_has_a_bounded_one_of_its_own(device, version):
    ends, mark = (host("lan", version), host("wan", version)), {"tos" if version == 4 else "fc": 0xB8}
    bulk, call = packet(*ends, udp(1, 2, bytes(1400))), packet(*ends, udp(1, 2, bytes(1000)), **mark)
    out = device.flood("lan", [bulk] * 100 + [call] * 100)
    calls = [at for at, data in enumerate(out) if len(data) == len(call)]
    assert calls == list(range(calls[0], calls[0] + len(calls)))
    assert calls[0] < 30
    assert SHAPER.queue_frames <= min(len(calls), len(out) - len(calls))
    assert device.drops() == {"shaped": 100 - len(out) + len(calls), "shaped_ef": 100 - len(calls)}
