"""The firewall and the NAT alone. Linux's conntrack is the oracle for the DPDK program, and tshark for checksums."""

import contextlib
import time
from collections import Counter
from ipaddress import ip_address
from pathlib import Path

import pytest
from dpkt import pcap
from dpkt.icmp import ICMP
from dpkt.ip import IP_PROTO_UDP

from support.conversations import play
from support.device import DENIED_PORT, GATEWAYS, OWN, host, running_device
from support.lab import succeed, wait_for
from support.packets import echo, packet, parsed, udp
from vcpe import addresses
from vcpe.spec.functions import Firewall, Nat, PlainRouter
from vcpe.vnfs.stateful import CONNTRACK_MAX, denials

pytestmark = [pytest.mark.lab, pytest.mark.untimed]

BOTH = ("linux", "dpdk")
INSIDE, FAR, PUBLIC = host("lan"), host("wan"), OWN["wan"][4]


@pytest.fixture
def start(router_program, tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda kind, function: stack.enter_context(running_device(kind, function, router_program, tmp_path))


def conntrack_max(start):
    start("linux", Nat(flows=1))  # which loads the module
    return int(Path(CONNTRACK_MAX).read_text())


def reply_to(data):
    sent = parsed(data)
    return packet(sent.dst, sent.src, udp(sent.data.dport, sent.data.sport))


@pytest.mark.parametrize("implementation", BOTH)
@pytest.mark.parametrize("version", [4, 6])
def test_a_firewall_lets_the_lan_open_what_no_rule_denies(start, implementation, version):
    device, inside, far = start(implementation, Firewall(rules=1000)), host("lan", version), host("wan", version)
    call = packet(inside, far, udp(4000, 5004))
    assert device.cross("wan", reply_to(call)) is None
    assert device.cross("lan", call) == packet(inside, far, udp(4000, 5004), ttl=63)
    assert device.cross("wan", reply_to(call)) == packet(far, inside, udp(5004, 4000), ttl=63)
    denied = packet(inside, far, udp(4000, DENIED_PORT))
    assert [device.cross("lan", denied), device.cross("wan", reply_to(denied))] == [None, None]
    assert device.drops() == {"denied": 1, "no_flow": 2}


@pytest.mark.parametrize("implementation", BOTH)
def test_the_most_rules_and_flows_fit_the_memory_that_is_planned_for_them(start, implementation):
    flows = 1_048_576 if implementation == "dpdk" else min(1_048_576, conntrack_max(start))
    device = start(implementation, Firewall(rules=10_000, flows=flows))
    sent = [device.cross("lan", packet(INSIDE, FAR, udp(4000, port))) for port in (5004, DENIED_PORT)]
    assert [out is not None for out in sent] == [True, False]


def test_a_linux_table_that_the_host_would_cut_short_does_not_start(start):
    with pytest.raises(AssertionError, match="would lose those beyond the host"):
        start("linux", Nat(flows=conntrack_max(start) + 1))


@pytest.mark.parametrize("function", [Firewall(rules=1000), Nat()], ids=["firewall", "nat"])
def test_frames_that_come_as_a_linux_function_starts_neither_slip_by_nor_spoil_their_flow(function, tmp_path):
    call, stranger = packet(INSIDE, FAR, udp(4000, 5004)), packet(FAR, INSIDE, udp(5004, 4001))
    sent_on = packet(PUBLIC if function.kind == "nat" else INSIDE, FAR, udp(4000, 5004), ttl=63)
    early = {"lan": set(), "wan": set()}

    def meanwhile(device):
        device.send("wan", stranger)
        device.send("lan", call)
        for side, seen in early.items():
            seen.update(it for it in device.waiting(side) if parsed(it).p == IP_PROTO_UDP)

    with running_device("linux", function, None, tmp_path, meanwhile) as device:
        assert device.cross("lan", call) == sent_on
        answer = reply_to(device.cross("lan", reply_to(stranger)))
        assert device.cross("wan", answer) == packet(FAR, INSIDE, udp(5004, 4001), ttl=63)
    assert (early["lan"], early["wan"] - {sent_on}) == (set(), set())


def test_a_firewall_has_as_many_rules_as_it_was_given():
    for ipv6 in (False, True):
        (own,) = addresses.routers(1, ipv6)
        assert [len(set(denials(count, own))) for count in (0, 1, 2, 1000)] == [0, 1, 2, 1000]


@pytest.mark.parametrize("implementation", BOTH)
def test_a_nat_gives_two_hosts_with_one_port_a_port_each(start, implementation):
    device, hosts = start(implementation, Nat()), [INSIDE, host("lan", number=2)]
    first, second = (device.cross("lan", packet(inside, FAR, udp(4000, 5004))) for inside in hosts)
    assert first == packet(PUBLIC, FAR, udp(4000, 5004), ttl=63)
    assert (port := parsed(second).data.sport) != 4000
    assert second == packet(PUBLIC, FAR, udp(port, 5004), ttl=63)
    replies = [device.cross("wan", reply_to(out)) for out in (first, second)]
    assert replies == [packet(FAR, inside, udp(5004, 4000), ttl=63) for inside in hosts]
    assert device.cross("wan", packet(FAR, INSIDE, udp(5004, 4000))) is None

    (error,), across = device.exchange("wan", packet(FAR, PUBLIC, udp(5004, 4000), ttl=1))
    assert (parsed(error).data.type, across, ip_address(INSIDE).packed in error) == (11, [], False)


@pytest.mark.parametrize("implementation", BOTH)
def test_a_nat_keeps_a_missing_checksum_missing_and_makes_none_vanish(start, implementation):
    device = start(implementation, Nat())
    unchecked = packet(INSIDE, FAR, udp(4000, 5004))
    assert device.cross("lan", unchecked[:26] + bytes(2) + unchecked[28:])[26:28] == bytes(2)
    sums_to_nothing = packet(PUBLIC, FAR, udp(4000, 5004, bytes(2)))[26:28]
    assert device.cross("lan", packet(INSIDE, FAR, udp(4000, 5004, sums_to_nothing)))[26:28] == b"\xff\xff"


@pytest.mark.parametrize("implementation", BOTH)
@pytest.mark.parametrize("kind", [Firewall, Nat])
def test_a_full_table_drops_and_counts_and_recovers_as_flows_expire(start, implementation, kind):
    device = start(implementation, kind(flows=20, idle_s=2))

    def send(port):
        return device.cross("lan", packet(INSIDE, FAR, udp(port, 5004)))

    opened = [send(port) for port in range(4000, 4025)]
    assert [out is not None for out in opened] == [True] * 20 + [False] * 5
    assert device.drops() == {"flow_table_full": 5}
    assert wait_for(lambda: send(4000) and send(5000), 20)
    time.sleep(0.2)
    assert [device.cross("wan", reply_to(out)) is not None for out in opened[:20]] == [True] + [False] * 19


def but_for_chosen_ports(data):
    """Of a packet that a NAT sent to the WAN. The checksums follow from the port."""
    ip = parsed(data)
    start = 4 * ip.hl
    if isinstance(ip.data, ICMP) and ip.data.type == 3:
        inner = start + 8 + 20
        chosen = {start + 2, inner + 2, inner + 6}
    else:
        chosen = {17: {start, start + 6}, 6: {start, start + 16}, 1: {start + 2, start + 4}}[ip.p]
    return [data[at : at + 2] for at in range(0, len(data), 2) if at not in chosen]


def checksum_states(packets, path):
    with path.open("wb") as file:
        writer = pcap.Writer(file, linktype=101)
        for data in packets:
            writer.writepkt(data)
    checks = [f"-o{name}.check_checksum:TRUE" for name in ("ip", "udp", "tcp")]
    fields = [f"-e{name}.checksum.status" for name in ("ip", "udp", "tcp", "icmp")]
    return Counter(succeed("tshark", "-r", path, "-n", *checks, "-Tfields", *fields).replace(",", " ").split())


@pytest.mark.parametrize("function", [Firewall(rules=50), Nat()], ids=lambda it: it.kind)
def test_both_implementations_do_the_same_with_each_packet(start, function, tmp_path):
    translates = function.kind == "nat"
    devices = [start(implementation, function) for implementation in BOTH]
    linux, dpdk = (play(device, 1, 400, (4,) if translates else (4, 6)) for device in devices)

    for (side, sent, expected), (_, _, found) in zip(linux, dpdk, strict=True):
        if translates and side == "lan" and expected and found:
            expected, found = but_for_chosen_ports(expected), but_for_chosen_ports(found)
        assert found == expected, (side, parsed(sent))
    assert devices[0].drops() == devices[1].drops()
    assert set(devices[1].drops()) == {"no_flow", "untrackable"} | (set() if translates else {"denied"})
    outcomes = Counter((side, out is None) for side, _, out in dpdk)
    assert (len(outcomes), min(outcomes.values()) > 80) == (4, True)

    states = checksum_states([out for _, _, out in dpdk if out], tmp_path / "out.pcap")
    assert ("0" in states, states["1"] > 1000) == (False, True)  # bad, and good


def test_ipv6_is_routed_and_answered_as_linux_does_it(start):
    inside, far, own = host("lan", 6), host("wan", 6), OWN["lan"][6]
    packets = [
        packet(inside, far, udp(1, 2), fc=0xB8, flow=7),
        packet(inside, GATEWAYS["wan"][6], b"\x3b\0" + bytes(6), protocol=59),
        packet(inside, own, echo(6, 7)),
        packet(inside, far, udp(1, 2, bytes(1400)), ttl=1),
        packet(inside, "2001:2:0:9::1", udp(1, 2)),
        packet(inside, far, udp(1, 2))[:-1],
        *(packet(source, far, udp(1, 2)) for source in ("::", "::1", "ff02::1")),
    ]

    def outcomes(device):
        """Linux gives its own packets a flow label."""
        found = [device.exchange("lan", data) for data in packets]
        return [([data[4:] for data in back], across) for back, across in found]

    device = start("dpdk", PlainRouter())
    found = outcomes(device)
    assert found == outcomes(start("linux", PlainRouter()))
    assert [tuple(map(len, it)) for it in found] == [(0, 1)] * 2 + [(1, 0)] * 3 + [(0, 0)] * 4
    assert device.drops() == {"ttl_expired": 1, "no_route": 1, "truncated": 1, "martian": 3}

    device.outside.sh(f"ip neighbour flush all; bash -c 'echo >/dev/udp/{own}/9'")
    assert wait_for(lambda: "router REACHABLE" in device.outside.sh(f"ip neighbour show {own}"), 10)
