"""The frame parsers on seeded mutants, under AddressSanitizer and UBSan. The counts show that each path was reached."""

import json
import os
import socket

from dpkt.arp import ARP
from dpkt.ethernet import Ethernet
from dpkt.icmp import ICMP
from dpkt.ip import IP
from dpkt.udp import UDP

from support import ROOT, SANITIZERS
from support.lab import succeed

HERE, ROUTER = ROOT / "tests/native", ROOT / "vnf_images/dpdk-router"
SETTINGS = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
EAL = ("--lcores=0@0", "--no-huge", "--legacy-mem", "--no-shconf", "-m", 128, "--no-pci", "--no-telemetry")


def test_the_testers_parsers(compile_c):
    parsers = [ROOT / f"benchmarks/tester/{name}.c" for name in ("arp", "frame")]
    program = compile_c("fuzz_tester", HERE / "fuzz_tester.c", *parsers, flags=SANITIZERS)
    assert min(json.loads(succeed(program, 1, 500_000, env=SETTINGS))) > 10_000


def test_the_testers_reassembly(compile_c):
    sources = [ROOT / f"benchmarks/tester/{name}.c" for name in ("fragments", "frame")]
    program = compile_c("fuzz_fragments", HERE / "fuzz_fragments.c", *sources, flags=SANITIZERS)
    assert min(json.loads(succeed(program, 1, 50_000, env=SETTINGS))) > 10_000


def seed(to, payload, **fields):
    ends = {"src": socket.inet_aton("198.18.0.1"), "dst": socket.inet_aton(to)}
    return Ethernet(data=IP(**ends, p=1 if isinstance(payload, ICMP) else 17, data=payload, **fields))


def test_the_routers_parsers(compile_c, tmp_path):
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
    (tmp_path / "conf").write_text("port 198.18.0.2/24\nport 198.18.1.1/24\n")
    request = ARP(sha=b"\2" * 6, spa=socket.inet_aton("198.18.0.1"), tpa=socket.inet_aton("198.18.0.2"))
    datagram, echo = UDP(data=bytes(18)), ICMP(type=8, data=bytes(30))
    seeds = [Ethernet(type=0x806, data=request), seed("198.18.0.1", datagram), seed("198.18.0.2", echo)]
    seeds += [seed("198.19.0.1", echo, hl=6, opts=bytes(4)), seed("198.18.1.9", datagram, ttl=1)]
    ports = [f"--vdev=net_null{number},no-rx=1" for number in (0, 1)]
    rest = (tmp_path / "conf", tmp_path / "counters", 1, 300_000, *(bytes(frame).hex() for frame in seeds))
    settings = SETTINGS | {"RUNTIME_DIRECTORY": str(tmp_path)}
    assert succeed(program, *EAL, *ports, "--", *rest, env=settings).split()[-1] == "0"

    counters = json.loads((tmp_path / "counters").read_text())
    assert min(counters[name] for name in ("forwarded", "echo_replies", "icmp_errors")) > 1000
    assert {"truncated", "bad_arp", "bad_header", "bad_checksum", "no_route"} <= set(counters["drops"])
    assert {name for name, count in counters["drops"].items() if not count} <= {"rx_missed", "tx_full", "no_buffer"}
