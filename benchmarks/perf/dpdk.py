"""On DPDK's ports, against testpmd. Every program has one core, and the same memory."""

import contextlib
import ipaddress
import json
import os
import re
import signal
import socket
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from dpkt import pcap
from dpkt.arp import ARP
from dpkt.ethernet import Ethernet
from dpkt.icmp6 import ICMP6
from dpkt.ip6 import IP6

from perf.kernel import timed_pps
from perf.rig import Rig, output, running, wait_for

ROUTES = 10_000
_TRIES = 16
_FIRST_ROUTED = ipaddress.ip_address("198.19.0.0")
LAN, NEXT_HOP = "198.18.0.1", "198.18.1.2"
_FIRST_ROUTED6, _NEXT_HOP6 = ipaddress.ip_address("2001:2:0:100::"), "2001:2:0:1::2"


def _eal(cpus: str, devices: Sequence[str]) -> list[str]:
    memory = ["--no-huge", "--legacy-mem", "--no-shconf", "-m", "512"]
    return [f"--lcores={cpus}", *memory, "--no-pci", "--no-telemetry", *(f"--vdev={device}" for device in devices)]


def _testpmd(rig: Rig, devices: Sequence[str], *options: str) -> list[str]:
    """Its first thread only prints."""
    eal = _eal(f"0@{rig.cpus[0]},1@{rig.cpus[1]}", devices)
    return ["stdbuf", "-oL", "dpdk-testpmd", *eal, "--", "--total-num-mbufs=8191", "--no-mlockall", *options]


def _tester(rig: Rig, cpu: int, devices: Sequence[str], *arguments: str) -> Any:
    result, times = rig.folder / "result.json", (f"--duration={rig.seconds}", "--warmup=0.5", "--drain=0.2")
    eal = _eal(f"0@{cpu}", devices)
    output(rig.dpdk_tester, "--backend=dpdk", "--spin", f"--output={result}", *times, *arguments, "--", *eal)
    return json.loads(result.read_text())


def our_ring_pps(rig: Rig) -> float:
    port = f"--port=device=net_ring0,address={LAN},gateway={LAN}"
    streams = [f"--stream=from=0,to=0,pps=2.5e8,sizes=64,dscp={dscp}" for dscp in (0, 10, 34, 46)]
    return timed_pps(_tester(rig, rig.cpus[1], ["net_ring0"], port, *streams))


def flowgen_pps(rig: Rig) -> float:
    """By its own reading, which it takes over about two seconds."""
    log = rig.folder / "flowgen.log"
    with running(log, *_testpmd(rig, ["net_ring0"], "--forward-mode=flowgen", "--txpkts=64", "--stats-period=1")):
        wait_for(lambda: "Rx-pps" in log.read_text(), "testpmd")
        wait_for(lambda: log.read_text().count("Rx-pps") > 1, "its first reading")
    readings = [int(found) for found in re.findall(r"Rx-pps: +(\d+)", log.read_text())][1:]
    return sum(readings) / len(readings)


def _device_ports(rig: Rig) -> list[str]:
    """Frames come in by vhost-user and leave into nothing, since a tester that also received would be the limit.

    The second port delivers an ARP request and a neighbour solicitation, from which a router learns its next hop.
    """
    request = ARP(sha=b"\2" * 6, spa=socket.inet_aton(NEXT_HOP), tpa=socket.inet_aton("198.18.1.1"))
    asker, group, own = (ipaddress.ip_address(it).packed for it in (_NEXT_HOP6, "ff02::1:ff00:1", "2001:2:0:1::1"))
    solicitation = IP6(src=asker, dst=group, nxt=58, hlim=255, plen=24, data=ICMP6(type=135, data=bytes(4) + own))
    with (rig.folder / "arp.pcap").open("wb") as file:
        writer = pcap.Writer(file)
        writer.writepkt(Ethernet(dst=b"\xff" * 6, type=0x806, data=request))
        writer.writepkt(Ethernet(dst=b"\x33\x33\xff\0\0\1", src=b"\2" * 6, type=0x86DD, data=solicitation))
    (rig.folder / "in.sock").unlink(missing_ok=True)
    return [f"net_vhost0,iface={rig.folder}/in.sock", f"net_pcap1,rx_pcap={rig.folder}/arp.pcap"]


def stream_option(flows: int, pps: float = 1e9) -> str:
    return f"--stream=from=0,to=0,pps={pps},sizes=64,flows={flows},spread={_FIRST_ROUTED}"


_IPV4 = stream_option(4 * ROUTES)
_IPV6 = f"--stream=from=0,to=0,pps=1e9,sizes=84,flows={ROUTES},ipv6,spread={_FIRST_ROUTED6 + 1}"


def offer(rig: Rig, streams: Sequence[str], gateway_mac: str = "") -> Any:
    """Flat out. A full ring holds the tester to the device's rate. With a split one it would be the slower."""
    device = f"net_virtio_user0,path={rig.folder}/in.sock,queue_size=1024,packed_vq=1,in_order=1,mrg_rxbuf=0"
    port = f"--port=device=net_virtio_user0,address={LAN},gateway=198.18.0.2{gateway_mac}"
    port += ",address6=2001:2::1,gateway6=2001:2::2" * (_IPV6 in streams)
    return _tester(rig, rig.cpus[0], [device], port, *streams)


def _taken(rig: Rig, stream: str, gateway_mac: str = "") -> tuple[int, float]:
    """A stall of the host also fills the ring, so it must have been full for much of the time."""
    for _ in range(_TRIES):
        result = offer(rig, [stream], gateway_mac)
        (seen,) = result["streams"]
        if seen["send_failures"] > seen["sent"] / 4:
            return seen["sent"], seen["sent"] * 1e9 / result["duration_ns"]
    raise SystemExit("The device took nearly all that the tester could send, so its own rate is unknown.")


def our_router_pps(rig: Rig) -> float:
    """To every address of every route in turn."""
    routes = [f"route {_FIRST_ROUTED + 4 * index}/30 via {NEXT_HOP}\n" for index in range(ROUTES)]
    return forwarded_pps(rig, "".join(["port 198.18.0.2/24\nport 198.18.1.1/24\n", *routes]), _IPV4)


def our_router6_pps(rig: Rig) -> float:
    routes = [f"route {_FIRST_ROUTED6 + (index << 64)}/64 via {_NEXT_HOP6}\n" for index in range(ROUTES)]
    ports = "port 198.18.0.2/24 2001:2::2/64\nport 198.18.1.1/24 2001:2:0:1::1/64\n"
    return forwarded_pps(rig, "".join([ports, *routes]), _IPV6)


@contextlib.contextmanager
def router(rig: Rig, statements: str, *before: object) -> Iterator[Path]:
    """Gives the file that has its counters once it has ended."""
    config, counters = rig.folder / "router.conf", rig.folder / "counters.json"
    config.write_text(statements)
    counters.unlink(missing_ok=True)
    argv = (rig.router, *_eal(f"0@{rig.cpus[1]}", _device_ports(rig)), "--", "--config", config, "--counters", counters)
    with running(rig.folder / "router.log", *before, *argv) as it:
        wait_for(counters.exists, "the router")
        yield counters
        os.killpg(it.pid, signal.SIGINT)  # which `time` ignores
        it.wait()


def forwarded_pps(rig: Rig, statements: str, stream: str) -> float:
    """A run in which the program dropped a frame counts for nothing."""
    with router(rig, statements) as counters:
        count, pps = _taken(rig, stream)
    return pps if json.loads(counters.read_text())["ports"][1]["sent"] >= count else 0


def mac_pps(rig: Rig) -> float:
    """With 64 bytes, also against IPv6, whose longer frames the tester cannot send faster than it takes them."""
    log = rig.folder / "mac.log"
    with running(log, *_testpmd(rig, _device_ports(rig), "--forward-mode=mac", "--disable-link-check")):
        wait_for(lambda: "Press enter" in log.read_text(), "testpmd")
        return _taken(rig, _IPV4, ",gateway-mac=02:00:00:00:00:01")[1]
