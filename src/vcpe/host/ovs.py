"""The lab's private Open vSwitch: its bridge, and what it says about itself."""

import json
import re
from typing import Literal

from vcpe.host import daemons, ledger
from vcpe.host.ledger import Entry
from vcpe.host.shell import Host, words
from vcpe.model import Model

BRIDGE = "br-vcpe"
DATABASE_DAEMON = "ovsdb-server"
SWITCH_DAEMON = "ovs-vswitchd"
# The pid of every switch on a host. Open vSwitch's own monitor goes by another name.
LIST_SWITCHES = "grep -slE '^[0-9]+ [(]ovs-vswitchd[^)]*[)] [^Z]' /proc/[0-9]*/stat | cut -d / -f 3"


class SwitchPort(Model):
    name: str
    vlan: int | None = None
    trunks: tuple[int, ...] = ()  # in its place, for tagged frames
    type: str = "system"
    options: dict[str, str] = {}
    other_config: dict[str, str] = {}

    @property
    def socket(self) -> str | None:
        return self.options.get("vhost-server-path")


class Bridge(Model):
    datapath_type: Literal["system", "netdev"]
    namespace: str | None
    ports: tuple[SwitchPort, ...]
    free_pmds_to: tuple[int, ...] = ()


def command(run_dir: object, tool: str, *arguments: object, timeout_s: int = 20) -> str:
    """With a timeout, because these tools wait for ever on a daemon that is dead."""
    return words("env", f"OVS_RUNDIR={run_dir}", tool, f"--timeout={timeout_s}", *arguments)


def other_switches(host: Host) -> set[str]:
    """The process ids of all but the lab's private one."""
    ours = f"if {daemons.alive_test(host, SWITCH_DAEMON)}; then echo {daemons.pid_text(host, SWITCH_DAEMON)}; fi"
    found = host.sections({"ours": ours, "all": LIST_SWITCHES}, "look for a running switch")
    return set(found["all"].split()) - {found["ours"]}


def settings(column: str, values: dict[str, str]) -> list[str]:
    """Arguments for `ovs-vsctl set`, which reads values as JSON does."""
    return [f"{column}:{key}={json.dumps(value)}" for key, value in values.items()]


def interface_arguments(port: SwitchPort) -> list[str]:
    options = settings("options", port.options) + settings("other_config", port.other_config)
    return ["--", "set", "Interface", port.name, f"type={port.type}", *options]


def create_bridge(host: Host, bridge: Bridge) -> None:
    """Its vhost-user ports are left to `connect`."""
    arguments = ["add-br", BRIDGE, "--", "set", "Bridge", BRIDGE, f"datapath_type={bridge.datapath_type}"]
    for port in bridge.ports:
        vlans = f"trunks={','.join(map(str, port.trunks))}" if port.trunks else f"tag={port.vlan}"
        arguments += ["--", "add-port", BRIDGE, port.name, vlans]
        arguments += interface_arguments(port.model_copy(update={"options": {}}) if port.socket else port)
    if bridge.namespace is None:
        # A switch that is killed leaves its datapath in the kernel, and here no namespace takes it along.
        undo = remove_datapath_script(host, bridge.datapath_type)
        ledger.record(host, Entry(part="switch", kind="change", name="the datapath", undo=undo))
    ledger.record(host, Entry(part="chain", kind="bridge", name=BRIDGE))
    if problems := add_ports(host, host.state_dir / "switch", arguments):
        log = daemons.log_tail(host, SWITCH_DAEMON)
        raise host.error(f"the switch refused its ports: {'; '.join(problems)}. {log}")
    if bridge.free_pmds_to:
        free_pmds(host, daemons.pid_text(host, SWITCH_DAEMON), bridge.free_pmds_to)


def connect(host: Host, port: SwitchPort, daemon: str) -> None:
    """Once the daemon has made the socket. Told of it earlier, the switch would look again only a second later."""
    wait = f"until [ -S {words(port.socket)} ] || ! {daemons.alive_test(host, daemon)}; do {daemons.PAUSE}; done"
    tell = command(host.state_dir / "switch", "ovs-vsctl", *interface_arguments(port), timeout_s=120)
    host.output(f"{wait}\n{tell}", f"connect {port.name} to the switch", 300)


def remove_datapath_script(host: Host, datapath_type: str) -> str:
    """All switches in a network namespace share the datapath of a type, so it stays while another one runs there."""

    def if_there(link: str, delete: str) -> str:
        there = f"ip link show dev {link} >/dev/null 2>&1"
        return f"if {there} && ! {delete} && {there}; then exit 1; fi"

    ours = f"{daemons.alive_test(host, SWITCH_DAEMON)} && [ $pid = {daemons.pid_text(host, SWITCH_DAEMON)} ]"
    unless_shared = (
        f"for pid in $({LIST_SWITCHES}); do\n"
        f"  if [ /proc/$pid/ns/net -ef /proc/self/ns/net ] && ! {{ {ours}; }}; then exit 0; fi\n"
        "done"
    )
    if datapath_type == "system":
        return f"{unless_shared}\n{if_there('ovs-system', 'ovs-dpctl del-dp ovs-system')}"
    bridge, datapath = (if_there(link, f"ip link delete {link}") for link in (BRIDGE, "ovs-netdev"))
    return f"{bridge}\n{unless_shared}\n{datapath}"


def add_ports(host: Host, run_dir: object, arguments: list[str]) -> list[str]:
    """Returns what went wrong. ovs-vsctl exits 0 when a port fails: only the error column tells."""
    result = host.attempt(command(run_dir, "ovs-vsctl", *arguments, timeout_s=120), 130)
    if result.code != 0:
        return [result.stderr.strip()]
    query = command(run_dir, "ovs-vsctl", "--format=json", "--columns=name,error", "list", "Interface")
    rows = json.loads(host.output(query, "list the switch's ports"))["data"]
    return [f"{name}: {error}" for name, error in rows if isinstance(error, str)]


def free_pmds(host: Host, pid_text: str, cpus: tuple[int, ...]) -> None:
    """Open vSwitch pins its pollers whatever it is told, so "no pinning" has to undo that."""
    host.output(
        f"for task in /proc/{pid_text}/task/*; do\n"
        '  grep -qs ^pmd- "$task/comm" || continue\n'
        f'  taskset --pid --cpu-list {",".join(map(str, cpus))} "${{task##*/}}"\n'
        "done",
        "unpin the switch's pollers",
    )


def remove_bridge(host: Host, entry: Entry) -> None:
    """A switch that does not answer is stopped, which marks it for rebuilding and takes the bridge along."""
    alive = " && ".join(daemons.alive_test(host, name) for name in (DATABASE_DAEMON, SWITCH_DAEMON))
    delete = command(host.state_dir / "switch", "ovs-vsctl", "--if-exists", "del-br", entry.name)
    if not host.succeeds(f"{alive} && {delete}"):
        daemons.remove(host, Entry(part="switch", kind="daemon", name=SWITCH_DAEMON))


def parse_port_counters(dump_ports: str) -> dict[str, dict[str, int]]:
    """From `ovs-ofctl --names dump-ports`. A counter that a port lacks prints as "?", and is left out."""
    ports: dict[str, dict[str, int]] = {}
    for name, body in re.findall(r'port +"?([^":]+)"?: (rx .*\n +tx .*)', dump_ports):
        received, sent = (dict(re.findall(r"(\w+)=(\d+)", line)) for line in body.splitlines())
        found = {
            "received": received.get("pkts"),
            "sent": sent.get("pkts"),
            "rx_dropped": received.get("drop"),
            "tx_dropped": sent.get("drop"),
        }
        ports[name] = {counter: int(value) for counter, value in found.items() if value is not None}
    return ports
