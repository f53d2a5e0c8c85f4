"""The tester alone, against a Linux router that knows none of its addresses."""

import dataclasses
import json
import signal
import struct
import time

import dpkt
import pytest

from support import wire
from support.lab import background, run, succeed, wait_for
from support.samples import PROBE, shell_host
from vcpe import addresses
from vcpe.measure import probe
from vcpe.measure import tester as tester_module
from vcpe.measure.output import parse_result
from vcpe.measure.validity import invalid_reasons

pytestmark = pytest.mark.lab

PORTS = (
    "--port=device=a,address=198.18.0.1,gateway=198.18.0.2",
    "--port=device=b,address=198.18.1.2,gateway=198.18.1.1",
)
STREAM = "--stream=from=0,to=1,pps=500,sizes=64"
SOL_PACKET, PACKET_AUXDATA = 263, 8


@pytest.fixture
def bench(tester_program):
    with wire.namespace() as tester, wire.namespace() as router:
        for name, address in (("a", "198.18.0.2"), ("b", "198.18.1.1")):
            tester.sh(f"ip link add name {name} up type veth peer name {name}r netns {router.path.parts[2]}")
            router.sh(f"ip address add {address}/24 dev {name}r; ip link set dev {name}r up")
        router.sh("sysctl -qw net.ipv4.ip_forward=1")
        yield [*tester.enter, tester_program, *PORTS], router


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


def test_it_answers_neighbour_solicitations_and_tells_of_a_gateway_without_ipv6(bench):
    (*tester, lan, wan), router = bench
    ports = (f"{lan},address6=2001:2::1,gateway6=2001:2::2", f"{wan},address6=2001:2:0:1::2,gateway6=2001:2:0:1::1")
    argv = (*tester, *ports, "--stream=from=0,to=1,pps=200,sizes=84,ipv6", "--duration=1")
    assert [it["lacks_ipv6"] for it in json.loads(run(*argv, "--resolve=0.3").stdout)["ports"]] == [True, True]

    router.sh("cd /proc/sys/net/ipv6/conf; echo 0 | tee ?r/accept_dad all/disable_ipv6; echo 1 >all/forwarding")
    router.sh("ip address add 2001:2::2/64 dev ar; ip address add 2001:2:0:1::1/64 dev br")
    with background(*argv) as process:
        time.sleep(0.5)
        router.sh("ip -6 neighbour flush all")
        (stream,) = json.loads(process.communicate(timeout=30)[0])["streams"]
    assert (stream["received"] == stream["sent"] > 0, stream["hops"]) == (True, [1, 1])
    assert "REACHABLE" in router.sh("ip neighbour show 2001:2:0:1::2")


def test_its_own_overflow_is_counted(bench):
    tester, router = bench
    with router.packet_socket("br") as flood, background(*tester, STREAM, "--duration=1") as process:
        time.sleep(0.4)
        process.send_signal(signal.SIGSTOP)
        for _ in range(10_000):
            flood.send(b"\xff" * 12 + b"\x88\xb5" + bytes(46))
        process.send_signal(signal.SIGCONT)
        result = json.loads(process.communicate(timeout=30)[0])
    port, (stream,) = result["ports"][1], result["streams"]
    assert port["dropped"] > 0
    # A frame of its own can meet the full ring too.
    assert port["dropped"] + port["foreign"] == 10_000 + stream["sent"] - stream["received"]


def test_what_its_card_drops_is_its_own_loss(bench, tmp_path):
    """No veth has such drops, so the tester gets a /sys of ours."""
    tester, _ = bench
    counters = tmp_path / "b/statistics"
    counters.mkdir(parents=True)

    def count(**values):
        for name, value in values.items():
            (counters / name).write_text(f"{value}\n")

    count(rx_missed_errors=100, rx_fifo_errors=10, rx_dropped=0)
    private = ("unshare", "--mount", "sh", "-ec", 'mount --bind "$0" /sys/class/net; exec "$@"', tmp_path)
    with bench[1].packet_socket("br") as wire_end, background(*private, *tester, STREAM, "--duration=1") as process:
        wire_end.recv(2048)
        count(rx_missed_errors=105, rx_fifo_errors=12, rx_dropped=900)
        result = json.loads(process.communicate(timeout=30)[0])
    assert [port["dropped"] for port in result["ports"]] == [0, 7]


def test_only_a_vlan_port_turns_its_cards_filter_off_and_only_while_it_runs(bench):
    tester, router = bench
    tagged = [word + ",vlan=300" * word.startswith("--port=device=a") for word in map(str, tester)]

    def promiscuity():
        links = json.loads(succeed(*tester[:2], "ip", "-json", "-details", "link", "show", "type", "veth"))
        return {link["ifname"]: link["promiscuity"] for link in links}

    with router.packet_socket("ar") as wire_end, background(*tagged, STREAM, "--duration=1", "--resolve=1") as process:
        wire_end.recv(2048)
        assert promiscuity() == {"a": 1, "b": 0}
        process.wait(30)
    assert promiscuity() == {"a": 0, "b": 0}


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
        ("--stream=from=0,to=1,pps=1,sizes=63", 2, 'size "63": expected a number from 64 to 9018'),
        ("--stream=from=0,to=2,pps=1,sizes=64", 2, "each name a --port"),
        ("--stream=from=0,to=1,pps=nan,sizes=64", 2, 'pps "nan"'),
        ("--port=device=c,address=198.18.9.1,gateway=198.18.9.2", 3, "c: cannot find the interface"),
    ],
)
def test_refusals(bench, argument, code, cause):
    done = run(*bench[0], STREAM, "--duration=1", argument)
    assert (done.returncode, cause in done.stderr) == (code, True), done.stderr


def test_help_is_no_error(tester_program):
    assert succeed(tester_program, "--help").startswith("usage: vcpe-tester")


def test_its_latency_agrees_with_a_capture_at_two_points(bench, tmp_path):
    tester, router = bench
    # A queue that fills and empties, so that the delays range over milliseconds.
    router.sh("tc qdisc add dev br root tbf rate 2mbit burst 1600 limit 100000")
    capture = ["dumpcap", "-q", "-f", "udp", "-a", "duration:20", "-w"]
    with (
        background(*router.enter, *capture, tmp_path / "near", "-i", "ar") as near,
        background(*tester[:2], *capture, tmp_path / "far", "-i", "b") as far,
    ):
        wait_for(lambda: all(path.exists() and path.stat().st_size for path in (tmp_path / "near", tmp_path / "far")))
        sizes = ":".join(["1518"] * 4 + ["64"] * 16)
        (stream,) = json.loads(succeed(*tester, f"--stream=from=0,to=1,pps=500,sizes={sizes}", "--duration=1"))[
            "streams"
        ]
        time.sleep(0.6)
        for process in (near, far):
            process.terminate()
            process.wait(10)

    def times_ns(name):
        lines = succeed("tshark", "-r", tmp_path / name, "-Tfields", "-eframe.time_epoch", "-eudp.payload").splitlines()
        return {payload: int(epoch.replace(".", "")) for epoch, payload in map(str.split, lines)}

    near_ns, far_ns = times_ns("near"), times_ns("far")
    delays_ns = sorted(far_ns[payload] - near_ns[payload] for payload in far_ns)
    ours_ns = [value for value, count in stream["latency"]["buckets"] for _ in range(count)]
    assert (len(delays_ns), delays_ns[-1] > 5_000_000) == (stream["latency"]["count"], True)
    # Not every one, because a stall can fall between the tester's reading of the clock and the first capture.
    agree = [
        ours == pytest.approx(theirs, rel=0.01, abs=50_000) for ours, theirs in zip(ours_ns, delays_ns, strict=True)
    ]
    assert sum(agree) > 0.9 * len(agree)


def test_asked_for_too_much_it_gives_an_invalid_trial_and_no_loss(bench):
    streams = [f"--stream=from={n},to={1 - n},pps=2e7,sizes=64" for n in (0, 1)]
    seen = parse_result(succeed(*bench[0], *streams, "--duration=0.3"), PROBE)
    assert [(stream.lost, stream.received > 1000) for stream in seen.streams] == [(0, True)] * 2
    assert "the tester skipped" in " ".join(invalid_reasons(seen))


@pytest.mark.parametrize("offload", ["on", "off"])
@pytest.mark.parametrize("frames", ["sizes=64", "sizes=1001", "sizes=64:128", "sizes=64,flows=2"])
def test_a_burst_crosses_the_wire_as_the_frames_that_were_asked_for(bench, offload, frames):
    tester, router = bench
    succeed(*tester[:2], "ethtool", "--offload", "a", "tx", offload)
    with router.packet_socket("ar") as wire_end:
        result = json.loads(succeed(*tester, f"--stream=from=0,to=1,pps=2e7,{frames}", "--duration=0.05"))
        seen = [dpkt.ethernet.Ethernet(wire_end.recv(70_000)) for _ in range(40)]
    (stream,) = result["streams"]
    assert stream["latency"]["count"] == stream["sent"] > 64
    datagrams = [frame for frame in seen if frame.type == dpkt.ethernet.ETH_TYPE_IP]
    assert {len(frame) + 4 for frame in datagrams} == set(map(int, frames[6:].split(",")[0].split(":")))
    assert len({frame.ip.udp.sport for frame in datagrams}) == 1 + ("flows" in frames)


def test_jumbo_frames_and_many_flows_cross(bench):
    tester, router = bench
    succeed(*tester[:2], "sh", "-ec", "ip link set dev a mtu 9000; ip link set dev b mtu 9000")
    router.sh("ip link set dev ar mtu 9000; ip link set dev br mtu 9000")
    with router.packet_socket("ar") as wire_end:
        result = succeed(*tester, "--stream=from=0,to=1,pps=100,sizes=9018,flows=3", "--duration=0.1")
        frames = [frame for _ in range(8) if len(frame := wire_end.recv(10_000)) > 100]
    (stream,) = json.loads(result)["streams"]
    assert stream["latency"]["count"] == stream["sent"] > 0
    assert {(len(frame), int.from_bytes(frame[34:36])) for frame in frames} == {(9014, 49184 - n) for n in range(3)}


def test_a_frame_counts_in_the_interval_that_it_was_sent_in(bench):
    tester, router = bench
    # Twice as much as the link carries, so that 50 frames are still queued as each interval ends.
    router.sh("tc qdisc add dev br root tbf rate 48kbit burst 1600 limit 3000")
    lines = succeed(*tester, STREAM.replace("500", "200"), "--duration=3", "--interval=1", "--drain=0.7").splitlines()
    streams = [json.loads(line)["streams"][0] for line in lines]
    assert [stream["slots"] for stream in streams] == pytest.approx([200] * 3, abs=25)
    assert [stream["received"] for stream in streams] == pytest.approx([176, 100, 100], abs=20)
    assert [stream["too_late"] for stream in streams] == [0, 0, 0]


@pytest.fixture
def plan(bench, tester_program):
    return tester_module.Tester(
        program=str(tester_program),
        namespace=None,
        ports={"lan": "a", "wan": "b"},
        cpu=0,
        spins=False,
        enter=bench[0][:2],
    )


def test_a_wait_outlasts_a_lost_connection(plan, tmp_path):
    direct, lost = shell_host(tmp_path), []

    def flaky(command, stdin):
        if "flock --shared --wait" in command and "kill" not in command and not lost:
            lost.append(command)
            raise ConnectionResetError
        return direct.run(command, stdin)

    host = dataclasses.replace(direct, run=flaky, lost_connection=(ConnectionResetError,))
    seen = tester_module.measure(host, plan, list(addresses.endpoints(1)), PROBE)
    assert (len(lost), probe.passed(seen)) == (1, True)


def test_a_silence_is_told_and_the_window_can_then_be_ended(bench, plan, tmp_path):
    host, asked = shell_host(tmp_path), []
    traffic = PROBE.model_copy(update={"duration_s": 60, "warmup_s": 0, "drain_s": 0.1})
    bench[1].sh("sysctl -qw net.ipv4.ip_forward=0")
    seen = tester_module.measure(host, plan, list(addresses.endpoints(1)), traffic, lambda: not asked.append(1))
    assert (asked, 2e9 < seen.duration_ns < 20e9) == ([1], True)
    for stream in seen.streams:
        (outage,) = stream.outages
        assert (outage.frames, outage.duration_ns) == (stream.lost, pytest.approx(seen.duration_ns, abs=2e7))
        assert outage.started_unix_ns == pytest.approx(seen.started_unix_ns, abs=2e7)
