"""On DPDK's ports, against testpmd. Every program has one core, and the same memory."""

import ipaddress
import json
import re
from collections.abc import Sequence
from typing import Any

from perf.kernel import timed_pps
from perf.rig import Rig, output, running, wait_for

ROUTES = 10_000
_FIRST_ROUTED = ipaddress.ip_address("198.19.0.0")
_TESTER_MACS = ("02:00:00:00:00:01", "02:00:00:00:00:02")
_LAN, _WAN = "198.18.0.1", "198.18.1.2"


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
    port = f"--port=device=net_ring0,address={_LAN},gateway={_LAN}"
    return timed_pps(_tester(rig, rig.cpus[1], ["net_ring0"], port, "--stream=from=0,to=0,pps=1e9,sizes=64"))


def flowgen_pps(rig: Rig) -> float:
    """By its own reading, which it takes over about two seconds."""
    log = rig.folder / "flowgen.log"
    with running(log, *_testpmd(rig, ["net_ring0"], "--forward-mode=flowgen", "--txpkts=64", "--stats-period=1")):
        wait_for(lambda: "Rx-pps" in log.read_text(), "testpmd")
        wait_for(lambda: log.read_text().count("Rx-pps") > 1, "its first reading")
    readings = [int(found) for found in re.findall(r"Rx-pps: +(\d+)", log.read_text())][1:]
    return sum(readings) / len(readings)


def _sockets(rig: Rig) -> list[str]:
    paths = [rig.folder / f"port{index}.sock" for index in (0, 1)]
    for path in paths:
        path.unlink(missing_ok=True)
    return [f"net_vhost{index},iface={path}" for index, path in enumerate(paths)]


def _forwarded_pps(rig: Rig, gateways: tuple[str, str]) -> float:
    """Flat out over virtio-user, to every address of every route in turn. The device's side does the copying."""
    devices = [f"net_virtio_user{n},path={rig.folder}/port{n}.sock,mac={mac}" for n, mac in enumerate(_TESTER_MACS)]
    ports = [
        f"--port=device=net_virtio_user{index},address={address},gateway={gateway}"
        for index, (address, gateway) in enumerate(zip((_LAN, _WAN), gateways, strict=True))
    ]
    traffic = f"--stream=from=0,to=1,pps=1e9,sizes=64,flows={4 * ROUTES},spread={_FIRST_ROUTED}"
    result = _tester(rig, rig.cpus[0], devices, *ports, traffic)
    (stream,) = result["streams"]
    if not stream["send_failures"]:
        raise SystemExit("The device took all that the tester could send, so its own rate is unknown.")
    return float(stream["received"] * 1e9 / result["duration_ns"])


def our_router_pps(rig: Rig) -> float:
    routes = [f"route {_FIRST_ROUTED + 4 * index}/30 via {_WAN}\n" for index in range(ROUTES)]
    config, counters = rig.folder / "router.conf", rig.folder / "counters.json"
    config.write_text("".join(["port 198.18.0.2/24\nport 198.18.1.1/24\n", *routes]))
    counters.unlink(missing_ok=True)
    eal = _eal(f"0@{rig.cpus[1]}", _sockets(rig))
    with running(rig.folder / "router.log", rig.router, *eal, "--", "--config", config, "--counters", counters):
        wait_for(counters.exists, "the router")
        return _forwarded_pps(rig, ("198.18.0.2", "198.18.1.1"))


def testpmd_mac_pps(rig: Rig) -> float:
    """It passes ARP through, so each of the tester's ports is the other's gateway."""
    log, peers = rig.folder / "mac.log", [f"--eth-peer={index},{mac}" for index, mac in enumerate(_TESTER_MACS)]
    with running(log, *_testpmd(rig, _sockets(rig), "--forward-mode=mac", "--disable-link-check", *peers)):
        wait_for(lambda: "Press enter" in log.read_text(), "testpmd")
        return _forwarded_pps(rig, (_WAN, _LAN))
