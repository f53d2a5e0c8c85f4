"""Asking a running Open vSwitch about itself, be it ours or not."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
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
    queue_count: int | None = None  # that it receives on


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
    sleeping: tuple[int, ...] | None = None  # the CPUs of PMDs that have slept
    slow_ports: dict[str, str] = field(default_factory=dict)  # beside DPDK's, with their types

    @property
    def has_pmds(self) -> bool:
        """Also where a slower port gives the datapath its name."""
        return self.datapath in WITH_PMDS or any(_datapath_of(port.type) in WITH_PMDS for port in self.ports.values())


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
    rows = json.loads(found["ports"] or '{"data": []}')["data"]
    modes = _modes(host, [path for _, status, _ in rows if (path := dict(status[1]).get("socket"))])
    ports = {name: read_port(dict(status[1]), dict(settings[1]), modes) for name, status, settings in rows}
    versions = dict(re.findall(r"(Open vSwitch|DPDK)\)? (\d\S*)", found["version"]))
    known = Switch(pid, ours, None, ports, versions=versions)
    return read_switch(known, found["datapath"], found["pollers"], found["polling"], found["log"])


def read_switch(known: Switch, dpif_show: str, rxq_show: str | None, perf_show: str | None, log: str) -> Switch:
    """`known` has the ports as the database tells of them."""
    datapath, types = parse_datapath(dpif_show)
    pollers = _unless_refused(pmd.parse_pollers, rxq_show)
    counts = dict(re.findall(r"(?m)^\s+(\S+) \d+/\d+: \(dpdk:.*?\b(?:configured_rx_queues|n_rxq)=(\d+)", dpif_show))
    ports = {name: replace(known.ports.get(name, Port(kind)), type=kind) for name, kind in types.items()}
    for name, count in counts.items():
        # More may be asked of a card than it has.
        ports[name] = replace(ports[name], queue_count=min(int(count), ports[name].queue_count or int(count)))
    return replace(
        known,
        datapath=datapath,
        ports=ports,
        pollers=pollers,
        polling=_unless_refused(pmd.parse_polling, perf_show),
        effects=read_effects(log, dpif_show, pollers, perf_show or ""),
        sleeping=_unless_refused(pmd.parse_sleeping, perf_show),
        slow_ports=_slow_ports(dpif_show),
    )


def _unless_refused(parse: Callable[[str], T], text: str | None) -> T | None:
    try:
        return None if text is None else parse(text)
    except pmd.Refused:
        return None


def _modes(host: Host, sockets: list[str]) -> dict[str, int]:
    listing = host.attempt(words("stat", "--format=%a %n", "--", *sockets)).stdout if sockets else ""
    return {path: int(mode, 8) for mode, path in (line.split(" ", 1) for line in listing.splitlines())}


def read_port(status: dict[str, str], other_config: dict[str, str], modes: dict[str, int]) -> Port:
    """From its row in the table Interface, and without its type."""
    pins = other_config.get("pmd-rxq-affinity", "")
    # A virtual device, such as af_packet, reports a node that it has no tie to.
    on_card = "pci" in status.get("bus_info", "") or "pci-device_id" in status
    numa_node = int(status.get("numa_id", -1) if on_card else status.get("numa", -1))
    return Port(
        type="",
        numa_node=numa_node if numa_node >= 0 else None,
        socket=status.get("socket"),
        socket_mode=modes.get(status.get("socket", "")),
        connected=status.get("status") == "connected",
        pinned_queues=frozenset((int(queue), int(cpu)) for queue, cpu in re.findall(r"(\d+):(\d+)", pins)),
        queue_count=int(status.get("num_of_vrings", 0)) // 2 or int(status.get("max_rx_queues", 0)) or None,
    )


def _datapath_of(port_type: str) -> Datapath:
    return "dpdk" if "dpdk" in port_type else "afxdp" if port_type == "afxdp" else "userspace"


def _slow_ports(dpif_show: str) -> dict[str, str]:
    """A bridge's own port is a tap too, and carries no tenant's frames."""
    netdev = "".join(it for it in re.split(r"(?m)^(?=\S+@)", dpif_show) if it.startswith("netdev@"))
    ports = dict(re.findall(r"(?m)^\s+(\S+) (?!65534/)\d+/\d+: \(([\w-]+)", netdev))
    has_fast = any(_datapath_of(kind) in WITH_PMDS for kind in ports.values())
    return {name: kind for name, kind in ports.items() if has_fast and kind in ("system", "tap")}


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
