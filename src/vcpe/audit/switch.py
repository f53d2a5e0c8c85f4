"""Asking a running Open vSwitch about itself, be it ours or not."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from vcpe.audit import pmd
from vcpe.audit.switch_knobs import LOG_LINES, Effects, read_effects
from vcpe.host import daemons, ovs
from vcpe.host.shell import Host, words
from vcpe.spec.profiles import WITH_PMDS, Datapath

T = TypeVar("T")


@dataclass(frozen=True)
class Port:
    type: str
    numa_node: int | None = None  # of a card, or of a guest's rings
    socket: str | None = None
    socket_mode: int | None = None  # None where the socket is missing
    connected: bool = False
    pinned_queues: frozenset[tuple[int, int]] = frozenset()  # each with its CPU


@dataclass(frozen=True)
class Switch:
    pid: int
    ours: bool
    datapath: Datapath | None  # None, here and below, for what the switch did not tell
    ports: dict[str, Port] = field(default_factory=dict)
    pollers: list[pmd.Poller] | None = None
    polling: dict[int, bool] | None = None  # by CPU
    versions: dict[str, str] = field(default_factory=dict)
    effects: Effects = field(default_factory=Effects)

    @property
    def has_pmds(self) -> bool:
        return self.datapath in WITH_PMDS


def observe_switch(host: Host, pid: int, ours: bool) -> Switch:
    # Its sockets are where its own command line and environment say.
    locate = (
        f"told() {{ (cd /proc/{pid}; cat cmdline environ) | tr '\\0' '\\n' | sed -n \"s/^$1//p\" | head -n 1; }}\n"
        "run=$(told OVS_RUNDIR=); run=${run:-/var/run/openvswitch}; ctl=$(told --unixctl=); db=$(told unix:)\n"
        f'ask() {{ ovs-appctl --timeout=20 --target="${{ctl:-$run/ovs-vswitchd.{pid}.ctl}}" "$@" 2>&1; }}\n'
    )
    listing = "--format=json --columns=name,status,other_config list Interface"
    own_log = words(daemons.log_path(host.state_dir, ovs.SWITCH_DAEMON))
    log = f"{own_log}.1 {own_log}" if ours else '"$(told --log-file=)"'
    scripts = {
        "version": f"{locate}/proc/{pid}/exe --version 2>/dev/null || true",
        "datapath": "ask dpif/show || true",
        "pollers": "ask dpif-netdev/pmd-rxq-show || true",
        "polling": "ask dpif-netdev/pmd-perf-show || true",
        "log": f"grep -ashE {words(LOG_LINES)} {log} || true",
        "ports": f'ovs-vsctl --timeout=20 --db="unix:${{db:-$run/db.sock}}" {listing} 2>/dev/null || true',
    }
    found = host.sections(scripts, "read the state of the switch")
    datapath, types = parse_datapath(found["datapath"])
    rows = json.loads(found["ports"] or '{"data": []}')["data"]
    statuses = {name: dict(status[1]) for name, status, _ in rows}
    pins = {name: dict(settings[1]).get("pmd-rxq-affinity", "") for name, _, settings in rows}
    modes = _modes(host, [status["socket"] for status in statuses.values() if "socket" in status])
    pollers = _unless_refused(pmd.parse_pollers, found["pollers"])
    return Switch(
        pid=pid,
        ours=ours,
        datapath=datapath,
        ports={name: _port(kind, statuses.get(name, {}), pins.get(name, ""), modes) for name, kind in types.items()},
        pollers=pollers,
        polling=_unless_refused(pmd.parse_polling, found["polling"]),
        versions=dict(re.findall(r"(Open vSwitch|DPDK)\)? (\d\S*)", found["version"])),
        effects=read_effects(found["log"], found["datapath"], pollers, found["polling"]),
    )


def _unless_refused(parse: Callable[[str], T], text: str) -> T | None:
    try:
        return parse(text)
    except pmd.Refused:
        return None


def _modes(host: Host, sockets: list[str]) -> dict[str, int]:
    listing = host.attempt(words("stat", "--format=%a %n", "--", *sockets)).stdout if sockets else ""
    return {path: int(mode, 8) for mode, path in (line.split(" ", 1) for line in listing.splitlines())}


def _port(kind: str, status: dict[str, str], pins: str, modes: dict[str, int]) -> Port:
    # A virtual device, such as af_packet, reports a node that it has no tie to.
    on_card = "pci" in status.get("bus_info", "") or "pci-device_id" in status
    numa_node = int(status.get("numa_id", -1) if on_card else status.get("numa", -1))
    return Port(
        type=kind,
        numa_node=numa_node if numa_node >= 0 else None,
        socket=status.get("socket"),
        socket_mode=modes.get(status.get("socket", "")),
        connected=status.get("status") == "connected",
        pinned_queues=frozenset((int(queue), int(cpu)) for queue, cpu in re.findall(r"(\d+):(\d+)", pins)),
    )


def _datapath_of(port_type: str) -> Datapath:
    return "dpdk" if "dpdk" in port_type else "afxdp" if port_type == "afxdp" else "userspace"


def parse_datapath(dpif_show: str) -> tuple[Datapath | None, dict[str, str]]:
    """The slowest kind of port decides: the datapath is DPDK only if every port that carries frames is."""
    kinds: set[Datapath] = set()
    types: dict[str, str] = {}
    for section in re.split(r"^(?=\S+@)", dpif_show, flags=re.MULTILINE):
        ports = re.findall(r"^\s+(\S+) \d+/\d+: \(([\w-]+)", section, re.MULTILINE)
        carriers = {name: kind for name, kind in ports if kind.startswith(("system", "dpdk", "afxdp"))}
        in_kernel = section.startswith("system@")
        kinds |= {"kernel" if in_kernel else _datapath_of(kind) for kind in carriers.values()}
        types |= carriers
    order: tuple[Datapath, ...] = ("userspace", "kernel", "afxdp", "dpdk")
    return next((kind for kind in order if kind in kinds), None), types
