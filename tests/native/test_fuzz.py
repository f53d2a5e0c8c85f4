"""The frame parsers on seeded mutants, under AddressSanitizer and UBSan. The counts show that each path was reached."""

import json
import os
from ipaddress import ip_address
from socket import inet_aton

import pytest
from dpkt.arp import ARP
from dpkt.icmp6 import ICMP6
from dpkt.tcp import TCP

from support import ROOT, SANITIZERS
from support.device import EAL
from support.lab import succeed
from support.packets import echo, ether_type, packet, udp, unreachable

HERE, ROUTER = ROOT / "tests/native", ROOT / "vnf_images/dpdk-router"
SETTINGS = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
LAN, WAN = 0, 1
PORTS = "port 198.18.0.2/24\nport 198.18.1.1/24\n"
PORTS6 = "port 198.18.0.2/24 2001:2::2/64\nport 198.18.1.1/24 2001:2:0:1::1/64\n"
ROUTERS_DROPS = {
    *("truncated", "other_mac", "not_ipv4", "bad_header", "bad_checksum", "martian"),
    *("ttl_expired", "no_route", "no_neighbour", "local_unsupported"),
}


def test_the_testers_parsers(compile_c):
    parsers = [ROOT / f"benchmarks/tester/{name}.c" for name in ("arp", "frame", "nd")]
    program = compile_c("fuzz_tester", HERE / "fuzz_tester.c", *parsers, flags=SANITIZERS)
    assert min(json.loads(succeed(program, 1, 1_000_000, env=SETTINGS))) > 10_000


def test_the_testers_quick_check_of_a_burst(compile_c):
    program = compile_c(
        "fuzz_followers", HERE / "fuzz_followers.c", ROOT / "benchmarks/tester/frame.c", flags=SANITIZERS
    )
    assert min(json.loads(succeed(program, 1, 1_000_000, env=SETTINGS))) > 100_000


def test_the_testers_reassembly(compile_c):
    sources = [ROOT / f"benchmarks/tester/{name}.c" for name in ("fragments", "frame")]
    program = compile_c("fuzz_fragments", HERE / "fuzz_fragments.c", *sources, flags=SANITIZERS)
    assert min(json.loads(succeed(program, 1, 50_000, env=SETTINGS))) > 10_000


@pytest.fixture(scope="module")
def fuzz_router(compile_c, tmp_path_factory):
    cflags, libraries = (succeed("pkg-config", part, "libdpdk").split() for part in ("--cflags", "--libs"))
    sources = [path for path in ROUTER.glob("*.c") if path.name != "main.c"]
    # DPDK's headers put IPv4 at an odd address by design, and x86 does not mind.
    flags = [
        *SANITIZERS,
        "-fno-sanitize=alignment",
        "-O1",
        f"-I{ROUTER}",
        *(f.replace("-I", "-isystem") for f in cflags),
    ]
    # DPDK's headers take a third of the build, so they are compiled once.
    header = compile_c("router.h.gch", ROUTER / "router.h", flags=[*flags, "-c"])
    flags = ["-include", header.with_suffix(""), *flags]
    program = compile_c("fuzz_router", HERE / "fuzz_router.c", *sources, flags=flags, libraries=libraries)

    def fuzz(config, frames, rounds=300_000):
        """The counters, and the reasons for which frames were dropped."""
        folder = tmp_path_factory.mktemp("fuzz")
        (folder / "conf").write_text(config)
        ports = [f"--vdev=net_null{number},no-rx=1" for number in (0, 1)]
        rest = (folder / "conf", folder / "counters", 1, rounds, *(frame.hex() for frame in frames))
        settings = SETTINGS | {"RUNTIME_DIRECTORY": str(folder)}
        assert succeed(program, *EAL, "-m", 256, *ports, "--", *rest, env=settings).split()[-1] == "0"
        counters = json.loads((folder / "counters").read_text())
        return counters, {reason: count for reason, count in counters["drops"].items() if count}

    return fuzz


def frame(port, data, kind=None):
    return bytes([port]) * 6 + b"\2" * 6 + (kind or ether_type(data)) + data


def asks_for(port, sender, target):
    if ":" not in sender:
        return frame(port, bytes(ARP(sha=b"\2" * 6, spa=inet_aton(sender), tpa=inet_aton(target))), b"\x08\x06")
    body = bytes(4) + ip_address(target).packed + b"\1\1" + b"\2" * 6
    return frame(port, packet(sender, target, ICMP6(type=135, data=body), ttl=255))


def test_the_routers_parsers(fuzz_router):
    inside, ping = "198.18.0.1", echo(4, 7)
    packets = [packet(inside, inside, udp(1, 2)), packet(inside, "198.18.0.2", ping)]
    packets += [packet(inside, "198.19.0.1", ping, hl=6, opts=bytes(4)), packet(inside, "198.18.1.9", udp(1, 2), ttl=1)]
    counters, drops = fuzz_router(PORTS, [asks_for(LAN, inside, "198.18.0.2"), *(frame(LAN, it) for it in packets)])
    assert min(counters[name] for name in ("forwarded", "echo_replies", "icmp_errors")) > 1000
    assert set(drops) == ROUTERS_DROPS | {"bad_arp"}


def test_those_of_ipv6(fuzz_router):
    inside, own = "2001:2::1", "2001:2::2"
    advertisement = ICMP6(type=136, data=bytes(4) + ip_address(inside).packed + b"\2\1" + b"\2" * 6)
    packets = [
        packet(inside, inside, udp(1, 2)),
        packet(inside, own, echo(6, 7)),
        packet(inside, "2001:3::1", udp(1, 2)),
    ]
    packets += [packet(inside, "2001:2:0:1::9", echo(6, 7), ttl=1), packet(inside, own, advertisement, ttl=255)]
    counters, drops = fuzz_router(PORTS6, [asks_for(LAN, inside, own), *(frame(LAN, it) for it in packets)])
    assert min(counters[name] for name in ("forwarded", "echo_replies", "icmp_errors")) > 1000
    assert set(drops) >= ROUTERS_DROPS | {"bad_ndp"}


@pytest.mark.parametrize(
    ("config", "inside", "lan", "wan", "far"),
    [
        (PORTS + "nat\n", "198.18.0.1", "198.18.0.2", "198.18.1.1", "198.18.1.2"),
        (PORTS6, "2001:2::1", "2001:2::2", "2001:2:0:1::1", "2001:2:0:1::2"),
    ],
    ids=["nat", "ipv6"],
)
def test_those_of_the_firewall_the_nat_and_the_shaper(fuzz_router, config, inside, lan, wan, far):
    version, seen_as = ip_address(inside).version, wan if "nat" in config else inside
    config += "firewall\ndeny udp 0.0.0.0/0 0-1\ndeny udp ::/0 0-1\nflows 40 1\nshape wan 1000000 4\n"
    pairs = [(udp(9, 5), udp(5, 9)), (echo(version, 9), echo(version, 9, reply=True))]
    pairs += [
        (TCP(sport=9, dport=5, flags=out), TCP(sport=5, dport=9, flags=back)) for out, back in ((2, 18), (16, 17))
    ]
    frames = [asks_for(LAN, inside, lan), asks_for(WAN, far, wan)]
    for out, back in pairs:
        mark = {"tos" if version == 4 else "fc": 0xB8}
        frames += [frame(LAN, packet(inside, far, out, **mark)), frame(WAN, packet(far, seen_as, back))]
        frames += [frame(WAN, packet(far, seen_as, unreachable(packet(seen_as, far, out))))]
        frames += [frame(LAN, packet(inside, far, unreachable(packet(far, inside, back))))]

    counters, drops = fuzz_router(config.replace(" 4\n", " 64\n"), frames, rounds=0)
    assert (counters["forwarded"], counters["flows"], drops) == (16, 3, {})
    counters, drops = fuzz_router(config, frames)
    assert counters["forwarded"] > 10_000
    assert set(drops) >= {"denied", "no_flow", "untrackable", "flow_table_full", "shaped", "shaped_ef"}


def test_no_fragment_has_a_flow(fuzz_router):
    datagrams = [packet("198.18.0.1", "198.18.1.2", udp(9, 5), **it) for it in ({}, {"mf": 1}, {"offset": 8})]
    counters, drops = fuzz_router(PORTS + "firewall\n", [frame(LAN, it) for it in datagrams], rounds=0)
    assert (counters["forwarded"], drops) == (1, {"untrackable": 2})
