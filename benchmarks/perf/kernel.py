"""Over a bare veth pair, with 64-byte frames where a peer can send them."""

import contextlib
import json
import re
import time
from collections.abc import Iterator
from typing import Any

from perf.rig import ADDRESSES, Rig, namespace, on, output, running, two_hosts, wait_for

_PAYLOAD_BYTES = 18
_FLOOR_PPS = 10_000
_PORT = 5201


def _ours(rig: Rig, pps: float, seconds: float, *before: object, segments: bool = True, tenants: int = 1) -> Any:
    with namespace(rig) as (_, enter):
        output(*enter, "sh", "-ec", "ip link add name a up type veth peer name b; ip link set dev b up")
        # The lab has it off. With it on, the tester hands over each frame by itself.
        output(*enter, "ethtool", "--offload", "a", "tx", "off" if segments else "on")
        ports = [
            f"--port=device={name},address={ADDRESSES[index]},gateway={ADDRESSES[1 - index]}"
            + ",vlan=1" * (tenants > 1)
            for index, name in enumerate("ab")
        ]
        traffic = [f"--stream=from=0,to=1,pps={pps / tenants},sizes=64", f"--tenants={tenants}"]
        traffic += [f"--duration={seconds}", "--warmup=0.2", "--spin"]
        return json.loads(output(*enter, *on(rig.cpus[1]), *before, rig.tester, *ports, *traffic))


def timed_pps(result: Any) -> float:
    """A run in which a single frame went untimed counts for nothing."""
    whole = all(
        it["latency"] and it["due_latency"] and it["latency"]["count"] == it["sent"] for it in result["streams"]
    )
    return float(sum(it["sent"] for it in result["streams"]) * 1e9 / result["duration_ns"]) if whole else 0.0


def our_pps(rig: Rig, segments: bool = True) -> float:
    return timed_pps(_ours(rig, 1e9, rig.seconds, segments=segments))


def our_median_us(rig: Rig) -> float:
    latency = _ours(rig, _FLOOR_PPS, rig.seconds)["streams"][0]["latency"]
    seen = 0
    for lowest_ns, count in latency["buckets"]:
        if 2 * (seen := seen + count) >= latency["count"]:
            return float(lowest_ns / 1000)
    raise AssertionError("the buckets add up to the count")


def our_peak_kb(rig: Rig, seconds: float, tenants: int = 1) -> float:
    _ours(rig, 100_000, seconds, "/usr/bin/time", "--format=%M", f"--output={rig.folder}/peak", tenants=tenants)
    return float((rig.folder / "peak").read_text())


@contextlib.contextmanager
def _served(rig: Rig, *server: object) -> Iterator[tuple[tuple[object, ...], tuple[object, ...]]]:
    with two_hosts(rig) as (near, far), running(rig.folder / "server.log", *far, *server):
        wait_for(lambda: output(*far, "ss", "-Hltun", f"sport = :{_PORT}"), f"{server[0]} to listen")
        yield near, far


@contextlib.contextmanager
def _delivered(far: tuple[object, ...], counts: list[int]) -> Iterator[None]:
    """Adds how many datagrams the receiver read meanwhile. A peer is not held to losing none."""

    def read() -> int:
        return int(re.findall(r"^Udp: (\d+)", output(*far, "cat", "/proc/net/snmp"), re.MULTILINE)[0])

    before = read()
    yield
    counts.append(read() - before)


def iperf3_pps(rig: Rig) -> float:
    with _served(rig, "iperf3", "--server", "--port", _PORT) as (near, _):
        options = ("--udp", "--bitrate=0", f"--length={_PAYLOAD_BYTES}", f"--time={rig.seconds}", "--json")
        total = json.loads(output(*near, "iperf3", "--client", ADDRESSES[1], "--port", _PORT, *options))["end"]["sum"]
    return float((total["packets"] - total["lost_packets"]) / total["seconds"])


def mgen_pps(rig: Rig) -> float:
    """Its smallest message has 28 bytes. Its receiver is spared its log, which is where it would time them."""
    counts: list[int] = []
    flow = f"ON 1 UDP DST {ADDRESSES[1]}/{_PORT} PERIODIC [-1 28]"
    with (
        _served(rig, "mgen", "nolog", "event", f"LISTEN UDP {_PORT}") as (near, far),
        running(rig.folder / "mgen.log", *near, "mgen", "event", flow),
    ):
        time.sleep(0.5)
        with _delivered(far, counts):
            began = time.monotonic()
            time.sleep(rig.seconds)
        return counts[0] / (time.monotonic() - began)


def _sockperf(rig: Rig, mode: str, *options: object, polls: bool = False) -> str:
    address = ("--ip", ADDRESSES[1], "--port", _PORT, *["--nonblocked"] * polls)
    with _served(rig, "sockperf", "server", *address) as (near, _):
        return output(*near, "sockperf", mode, *address, "--msg-size", _PAYLOAD_BYTES, "--time", rig.seconds, *options)


def sockperf_pps(rig: Rig) -> float:
    """As its sender counts them."""
    return float(re.findall(r"Message Rate is (\d+)", _sockperf(rig, "throughput"))[0])


def sockperf_median_us(rig: Rig) -> float:
    """Half a round trip, as it reports it. Both its ends poll, each on a CPU of its own."""
    told = _sockperf(rig, "ping-pong", "--mps", _FLOOR_PPS, polls=True)
    return float(re.findall(r"percentile 50.000 = +([\d.]+)", told)[0])
