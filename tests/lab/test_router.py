"""The DPDK router alone, fed with frames that dpkt builds and reads."""

import json
import os
import signal
import socket

import pytest
from dpkt.arp import ARP
from dpkt.ethernet import Ethernet
from dpkt.icmp import ICMP
from dpkt.ip import IP
from dpkt.udp import UDP

from support import wire
from support.device import EAL
from support.lab import background, run, sleeps, wait_for

pytestmark = [pytest.mark.lab, pytest.mark.untimed]

CONFIG = """\
port 198.18.0.2/24
port 198.18.1.1/24  # the WAN
route 198.19.0.0/17 via 198.18.1.10
route 198.19.5.0/24 via 198.18.1.11
route 198.19.5.128/25 via 198.18.1.12
"""
ROUTER_MACS = {"lan": b"\2\0\0\0\0\xa0", "wan": b"\2\0\0\0\0\xa1"}
HOST = "198.18.0.1"
ip = socket.inet_aton


def mac_of(address):
    return b"\2\0" + ip(address)


def packet(to, payload=None, source=HOST, **fields):
    payload = payload or UDP(sport=1, dport=2, ulen=12, data=b"data")
    return IP(src=ip(source), dst=ip(to), p=1 if isinstance(payload, ICMP) else 17, data=payload, **fields)


def frame(payload, ether_type=0x0800, to=ROUTER_MACS["lan"], source=HOST):
    return to + mac_of(source) + ether_type.to_bytes(2, "big") + bytes(payload)


def arp(operation, sender, target):
    message = ARP(op=operation, sha=mac_of(sender), spa=ip(sender), tpa=ip(target))
    return frame(message, 0x0806, b"\xff" * 6, sender)


class Router:
    def __init__(self, space, process, counters):
        self.ports = {side: space.packet_socket(f"{side}-peer") for side in ("lan", "wan")}
        self.process, self.counters = process, counters

    def send(self, data, side="lan"):
        self.ports[side].send(data)

    def receive(self, side):
        self.ports[side].settimeout(5)
        return Ethernet(self.ports[side].recv(2000))

    def introduce(self, side, address):
        self.send(arp(1, address, {"lan": "198.18.0.2", "wan": "198.18.1.1"}[side]), side)
        return self.receive(side)

    def drops(self):
        self.counters.unlink()
        self.process.send_signal(signal.SIGUSR1)
        wait_for(self.counters.exists, 10)
        return {reason: count for reason, count in json.loads(self.counters.read_text())["drops"].items() if count}


@pytest.fixture
def start(router_program, tmp_path, monkeypatch):
    def command(config, idle="nap"):
        (tmp_path / "conf").write_text(config)
        devices = [f"--vdev=net_af_packet_{side},iface={side}" for side in ROUTER_MACS]
        files = [f"--config={tmp_path}/conf", f"--counters={tmp_path}/counters"]
        return [*space.enter, router_program, *EAL, "-m", 128, *devices, "--", *files, f"--idle={idle}"]

    monkeypatch.setitem(os.environ, "RUNTIME_DIRECTORY", str(tmp_path))
    with wire.namespace() as space:
        for side, mac in ROUTER_MACS.items():
            space.sh(f"ip link add {side} address {mac.hex(':')} up type veth peer {side}-peer")
            space.sh(f"ip link set {side}-peer up")
        yield space, command


@pytest.fixture
def router(start, tmp_path, request):
    space, command = start
    with background(*command(CONFIG + getattr(request, "param", ""))) as process:
        wait_for((tmp_path / "counters").exists, 30)
        router = Router(space, process, tmp_path / "counters")
        router.introduce("lan", HOST)
        yield router
        for port in router.ports.values():
            port.close()
        process.terminate()
        assert process.wait(10) == 0


def test_arp_is_answered_only_for_its_own_address(router):
    router.send(arp(1, "198.18.1.9", "198.18.1.77"), "wan")
    reply = router.introduce("wan", "198.18.1.10").arp
    assert (reply.op, reply.sha, reply.spa, reply.tpa) == (2, ROUTER_MACS["wan"], ip("198.18.1.1"), ip("198.18.1.10"))


@pytest.mark.parametrize("router", ["route 0.0.0.0/0 via 198.18.1.13"], indirect=True)
def test_the_longest_prefix_wins(router):
    expected = {"198.19.4.1": 10, "198.19.5.127": 11, "198.19.5.128": 12, "198.19.200.1": 13, "198.18.1.14": 14}
    for destination, host in expected.items():
        router.introduce("wan", f"198.18.1.{host}")
        router.send(frame(packet(destination)))
        out = router.receive("wan")
        assert (out.src, out.dst) == (ROUTER_MACS["wan"], mac_of(f"198.18.1.{host}"))


def test_ttl_falls_by_one_and_the_checksum_follows_across_its_carry(router):
    router.introduce("wan", "198.18.1.10")
    at_zero = IP(bytes(packet("198.19.0.1", id=0))).sum
    for checksum in (0x0001, 0x00FF, 0x1234, 0xFEFE, 0xFEFF, 0xFF00, 0xFFFE):
        identification = (at_zero - checksum) % 0xFFFF
        assert IP(bytes(packet("198.19.0.1", id=identification))).sum == checksum
        router.send(frame(packet("198.19.0.1", id=identification)))
        assert bytes(router.receive("wan").ip) == bytes(packet("198.19.0.1", id=identification, ttl=63))


def test_frames_wait_for_arp_and_are_dropped_if_nobody_answers(router):
    for identification in (1, 2):
        router.send(frame(packet("198.19.0.1", id=identification)))
    assert router.receive("wan").arp.tpa == ip("198.18.1.10")
    router.send(arp(2, "198.18.1.10", "198.18.1.1"), "wan")
    assert [router.receive("wan").ip.id for _ in range(2)] == [1, 2]

    router.send(frame(packet("198.18.1.99")))
    assert [router.receive("wan").arp.tpa for _ in range(3)] == [ip("198.18.1.99")] * 3
    assert wait_for(router.drops, 10) == {"no_neighbour": 1}


def test_icmp(router):
    echo = ICMP.Echo(id=7, seq=9, data=b"odd")
    router.send(frame(packet("198.18.1.1", ICMP(type=8, data=echo))))
    expected = packet(HOST, ICMP(type=0, data=echo), source="198.18.1.1", df=1)
    assert bytes(router.receive("lan").ip) == bytes(expected)

    for offender, error_type in ((packet("198.19.0.1", ttl=1), 11), (packet("198.19.200.1"), 3)):
        router.send(frame(offender))
        error = ICMP(type=error_type, data=bytes(4) + bytes(offender)[:28])
        assert bytes(router.receive("lan").ip) == bytes(packet(HOST, error, source="198.18.0.2", df=1))


def test_each_drop_is_counted_under_its_reason(router):
    good = bytes(packet("198.19.0.1"))
    unreported = ICMP(type=11, data=bytes(32))
    faults = {
        "other_mac": [frame(good, to=mac_of("1.2.3.4"))],
        "not_ipv4": [frame(good, 0x86DD)],
        "bad_arp": [frame(bytes(28), 0x0806)],
        "truncated": [frame(good[:10]), frame(good[:-1])],
        "bad_header": [frame(b"\x65" + good[1:]), frame(b"\x44" + good[1:])],
        "bad_checksum": [frame(packet("198.19.0.1", sum=1, len=32))],
        "martian": [frame(packet(to)) for to in ("127.0.0.1", "224.0.0.5", "198.18.1.255")],
        "ttl_expired": [frame(packet("198.19.0.1", unreported, ttl=ttl)) for ttl in (0, 1)],
        "no_route": [frame(packet("198.19.200.1", unreported))],
        "local_unsupported": [frame(packet("198.18.0.2"))],
    }
    for frames in faults.values():
        for data in frames:
            router.send(data)
    assert router.introduce("lan", HOST).type == 0x0806, "something was sent about a frame that was dropped"
    assert router.drops() == {reason: len(frames) for reason, frames in faults.items()}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("route 198.19.9.1/24 via 198.18.1.2", "conf:6: the network has bits set beyond its length"),
        ("route 198.19.9.0/24 via 198.18.7.2", "conf:6: the gateway is on no port's network"),
        ("route 198.19.5.0/24 via 198.18.1.2", "conf:6: there is already a route"),
        ("port 198.18.2.1/33", "conf:6: expected an address"),
        ("port 198.18.2.1/24 2001:2::1/64", "conf:6: the IPv6 routing table needs 90 MB more"),
        ("route ::/0 via 2001:2::1", "conf:6: the gateway is on no port's network"),
        ("deny udp 0.0.0.0/0 53", 'conf:6: a rule needs the line "firewall" before it'),
        ("firewall\ndeny udp 0.0.0.0/0 54-53", "conf:7: expected a rule such as"),
        ("nat\nflows 1048576 30", "the table of flows does not fit"),
        ("nat\nport 198.18.2.1/24", "a firewall or a NAT needs two ports"),
        ("flows -1 30", "conf:6: expected 1 to 1048576 flows"),
        ("shape wan 2000000 100", "conf:6: expected a queue of 2 to 4096 frames, and a power of two"),
        ("shape wan 20 Mbps 64", 'conf:6: expected "shape lan|wan'),
        ("bridge", "conf:6: expected port, route, firewall"),
        ("port 198.18.2.1/24", "has 3 ports, but DPDK found 2"),
    ],
)
def test_a_bad_configuration_is_refused(start, line, cause):
    done = run(*start[1](CONFIG + line), timeout=30)
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr


@pytest.mark.parametrize(("idle", "asleep"), [("nap", True), ("spin", False)])
def test_it_sleeps_when_idle_unless_it_has_a_core_to_spin_on(start, tmp_path, idle, asleep):
    with background(*start[1](CONFIG, idle)) as process:
        wait_for((tmp_path / "counters").exists, 30)
        assert (sleeps(process.pid, 0.5) > 10) == asleep


@pytest.mark.parametrize(("idle", "cause"), [("block", "port 0 has no receive interrupt"), ("yield", "usage:")])
def test_a_way_to_idle_that_cannot_work_is_refused(start, idle, cause):
    done = run(*start[1](CONFIG, idle), timeout=30)
    assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
