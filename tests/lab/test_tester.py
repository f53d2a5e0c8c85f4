"""The tester alone, against a Linux router that knows none of its addresses."""

import json
import signal
import struct
import time

import pytest

from support import ROOT, wire
from support.lab import background, run, succeed

pytestmark = pytest.mark.lab

PORTS = (
    "--port=device=a,address=198.18.0.1,gateway=198.18.0.2",
    "--port=device=b,address=198.18.1.2,gateway=198.18.1.1",
)
STREAM = "--stream=from=0,to=1,pps=500,sizes=64"
SOL_PACKET, PACKET_AUXDATA = 263, 8


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return wire.build(ROOT / "benchmarks/tester", tmp_path_factory.mktemp("tester"))


@pytest.fixture
def bench(program):
    with wire.namespace() as tester, wire.namespace() as router:
        for name, address in (("a", "198.18.0.2"), ("b", "198.18.1.1")):
            tester.sh(f"ip link add name {name} up type veth peer name {name}r netns {router.path.parts[2]}")
            router.sh(f"ip address add {address}/24 dev {name}r; ip link set dev {name}r up")
        router.sh("sysctl -qw net.ipv4.ip_forward=1")
        yield [*tester.enter, program, *PORTS], router


@pytest.mark.parametrize("waiting", [[], ["--spin"]])
def test_each_stream_keeps_its_own_rate_and_sizes(bench, waiting):
    tester, router = bench
    streams = [STREAM, "--stream=from=1,to=0,pps=100,sizes=1518:518,dscp=46"]
    result = json.loads(succeed(*tester, *streams, "--duration=1", *waiting))

    assert [stream["sent"] + stream["skipped"] for stream in result["streams"]] == [500, 100]
    assert all(s["received"] == s["sent"] and s["hops"] == [1, 1] and not s["remarked"] for s in result["streams"])
    seen = json.loads(router.sh("ip -json -stats link show dev br"))[0]["stats64"]["rx"]
    assert seen["bytes"] / seen["packets"] == pytest.approx(1014, rel=0.05)


def test_it_answers_arp_in_the_middle_of_a_trial(bench):
    tester, router = bench
    with background(*tester, STREAM, "--duration=1.5") as process:
        time.sleep(0.5)
        router.sh("ip neighbour flush all")
        (stream,) = json.loads(process.communicate(timeout=30)[0])["streams"]
    assert stream["received"] == stream["sent"] > 0
    assert "REACHABLE" in router.sh("ip neighbour show 198.18.1.2")


def test_its_own_overflow_is_counted(bench):
    tester, router = bench
    with router.packet_socket("br") as flood, background(*tester, STREAM, "--duration=1") as process:
        time.sleep(0.4)
        process.send_signal(signal.SIGSTOP)
        for _ in range(10_000):
            flood.send(b"\xff" * 12 + b"\x88\xb5" + bytes(46))
        process.send_signal(signal.SIGCONT)
        port = json.loads(process.communicate(timeout=30)[0])["ports"][1]
    assert port["dropped"] > 0
    assert port["dropped"] + port["foreign"] == 10_000


def test_a_vlan_port_tags_its_frames_and_hears_only_its_own_vlan(bench):
    tester, router = bench
    tagged = [word + ",vlan=300" * word.startswith("--port=device=a") for word in map(str, tester)]
    with router.packet_socket("ar") as wire_end:
        done = run(*tagged, STREAM, "--duration=1", "--resolve=0.3")
        wire_end.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
        frame, [(_, _, about)], _, _ = wire_end.recvmsg(2048, 64)
        mac = wire_end.getsockname()[4]
    assert (frame[12:14], struct.unpack_from("HH", about, 16)) == (b"\x08\x06", (300, 0x8100))
    assert [port["resolved"] for port in json.loads(done.stdout)["ports"]] == [False, True]

    reply = b"\x08\x06" + struct.pack("!HHBBH", 1, 0x800, 6, 4, 2) + mac + frame[38:42] + frame[22:32]
    for tag, heard in ((b"", False), (b"\x81\x00\x01\x2d", False), (b"\x81\x00\x01\x2c", True)):
        with (
            router.packet_socket("ar") as wire_end,
            background(*tagged, STREAM, "--duration=0.1", "--resolve=0.5") as p,
        ):
            wire_end.recv(2048)
            wire_end.send(frame[6:12] + mac + tag + reply)
            assert json.loads(p.communicate(timeout=30)[0])["ports"][0]["resolved"] == heard


def test_a_silent_gateway_is_reported(bench):
    tester, router = bench
    router.sh("ip address flush dev br")
    done = run(*tester, STREAM, "--duration=1", "--resolve=0.3")
    assert done.returncode == 3
    assert [port["resolved"] for port in json.loads(done.stdout)["ports"]] == [True, False]


@pytest.mark.parametrize(
    ("argument", "code", "cause"),
    [
        ("--stream=from=0,to=1,pps=1,sizes=63", 2, 'size "63": expected a number from 64 to 1518'),
        ("--stream=from=0,to=2,pps=1,sizes=64", 2, "each name a --port"),
        ("--stream=from=0,to=1,pps=nan,sizes=64", 2, 'pps "nan"'),
        ("--port=device=c,address=198.18.9.1,gateway=198.18.9.2", 3, "c: cannot find the interface"),
    ],
)
def test_refusals(bench, argument, code, cause):
    done = run(*bench[0], STREAM, "--duration=1", argument)
    assert (done.returncode, cause in done.stderr) == (code, True), done.stderr
