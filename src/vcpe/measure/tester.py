"""Running the tester on its host."""

import json
import math
import re
import time
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from vcpe.addresses import SIDES, Endpoint, Side
from vcpe.errors import LabError
from vcpe.host import daemons, nics, ports
from vcpe.host.daemons import Daemon
from vcpe.host.shell import Host, words
from vcpe.measure.output import parse_result
from vcpe.measure.validity import RESOLVE_S
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.node.site import EAL_HUGEPAGES, EAL_NO_HUGEPAGES, EAL_OPTIONS
from vcpe.node.wiring import LOCAL_TESTER_PORTS, TESTER_NAMESPACE
from vcpe.records.measurement import PATHS, Measurement
from vcpe.spec.host_vars import Backend, Ports
from vcpe.spec.plan import Stream, Traffic

DAEMON = "tester"
# DPDK resets a card for each trial. A switch at the far end may then block its port for 30 s of spanning tree.
_RESOLVE_AFTER_RESET_S = 45.0
_GRACE_S = 120.0
_SLOWEST_OPENING_PPS = 1000  # through the slowest shaper


class Trespass(Stream):
    """One that a function must block, so no flow is opened for it."""

    port: int


class Tester(Model):
    program: str
    namespace: str | None
    ports: dict[Side, str]  # an interface's name; for DPDK also a PCI address, or a ring
    devargs: dict[Side, str] = {}  # of cards, for DPDK
    cpu: int
    spins: bool
    service: bool = False
    backend: Backend = "af_packet"
    writer_cpus: tuple[int, ...] = ()
    enter: tuple[str, ...] = ()  # a command that makes the ports, and then runs its arguments
    loops_back: bool = False  # each port receives what it sends

    @property
    def drives_cards(self) -> bool:
        return any(re.fullmatch(nics.PCI_ADDRESS, name) for name in self.ports.values())


def plan_tester(machine: Machine, program: str, cabled: Ports | None) -> Tester:
    """`cabled` is the node's lab_tester_ports."""
    host_vars = machine.vars
    placement = machine.placement(host_vars.profile.knobs)
    names = (cabled or LOCAL_TESTER_PORTS).by_side()
    cards = {side: nic for side, given in names.items() if (nic := machine.ports.get(given))}
    by_address = host_vars.tester_backend == "dpdk"
    # A server has a core for the tester on each NUMA node that has cabled ports.
    near = [cpu.id for cpu in machine.facts.cpus if "lan" in cards and cpu.node == cards["lan"].node]
    return Tester(
        program=program,
        namespace=TESTER_NAMESPACE if machine.local else None,
        ports=names | {side: (by_address and nic.pci) or nic.name or names[side] for side, nic in cards.items()},
        devargs={side: nic.devargs for side, nic in cards.items() if nic.devargs},
        cpu=next((cpu for cpu in near if cpu in placement.testers), placement.tester),
        spins=placement.tester_spins,
        service=machine.uses_services and not host_vars.profile.as_found,
        backend=host_vars.tester_backend,
        writer_cpus=placement.housekeeping,
    )


def _device(tester: Tester, side: Side) -> tuple[str, list[str]]:
    """Its name for the tester, and the options that make DPDK find it."""
    name = tester.ports[side]
    if tester.backend != "dpdk":
        return name, []
    if re.fullmatch(nics.PCI_ADDRESS, name):
        return name, ["-a", tester.devargs.get(side, name)]
    if tester.loops_back:
        return name, [f"--vdev={name}"]
    return f"net_af_packet_{side}", [f"--vdev=net_af_packet_{side},iface={name}"]


def _eal_options(tester: Tester) -> list[str]:
    memory = EAL_HUGEPAGES if tester.drives_cards else (*EAL_NO_HUGEPAGES, "-m", "128", "--no-pci")
    devices = [word for side in SIDES for word in _device(tester, side)[1]]
    return [f"--lcores=0@{tester.cpu}", *EAL_OPTIONS, *memory, *devices]


def _stream_option(tester: Tester, stream: Stream, receiver: Endpoint) -> str:
    source, destination = (SIDES.index(side) for side in PATHS[stream.direction])
    ends = f"from={source},to={source if tester.loops_back else destination}"
    frames = stream.replay or f"sizes={':'.join(map(str, stream.sizes))}"
    flags = ",poisson" * (stream.spacing == "poisson") + ",ipv6" * (stream.ip == 6)
    aim = f",port={stream.port}" if isinstance(stream, Trespass) else ",answers" * receiver.opens_flows
    return f"--stream={ends},pps={stream.pps!r},{frames},dscp={stream.dscp},flows={stream.flows}{flags}{aim}"


def trial_options(tester: Tester, traffic: Traffic, output: object) -> list[str]:
    """All but the ports and the streams."""
    resolve_s = _RESOLVE_AFTER_RESET_S if tester.drives_cards else RESOLVE_S
    options = [f"--output={output}", f"--alarm={output}.alarm", f"--resolve={resolve_s}", *["--spin"] * tester.spins]
    options += [f"--warmup={traffic.warmup_s}", f"--duration={traffic.duration_s}", f"--drain={traffic.drain_s}"]
    if traffic.interval_s:
        options += [f"--interval={traffic.interval_s}", *(f"--writer-cpu={cpu}" for cpu in tester.writer_cpus)]
    return options


def arguments(tester: Tester, endpoints: list[Endpoint], traffic: Traffic, output: object) -> list[str]:
    ends = {endpoint.side: endpoint for endpoint in endpoints}
    argv = [*tester.enter, tester.program, f"--backend={tester.backend}"]
    for side in SIDES:
        keys = ends[side].model_dump(exclude={"side", "opens_flows"}, exclude_none=True)
        argv.append(",".join([f"--port=device={_device(tester, side)[0]}", *(f"{key}={keys[key]}" for key in keys)]))
    argv.append(f"--tenants={traffic.tenants}")
    argv += [_stream_option(tester, it, ends[PATHS[it.direction][1]]) for it in traffic.streams]
    argv += trial_options(tester, traffic, output)
    return [*argv, "--", *_eal_options(tester)] if tester.backend == "dpdk" else argv


def longest_s(traffic: Traffic) -> float:
    opening_s = sum(RESOLVE_S + stream.flows / _SLOWEST_OPENING_PPS for stream in traffic.sent)
    return RESOLVE_S + opening_s + traffic.warmup_s + traffic.duration_s + traffic.drain_s + _GRACE_S


def output_path(host: Host) -> PurePosixPath:
    """Among the daemon's own files, which go before the next tester starts."""
    return daemons.log_path(host.state_dir, DAEMON).with_name("result.json")


def start(host: Host, tester: Tester, endpoints: list[Endpoint], traffic: Traffic) -> None:
    """The tester runs detached, and stops by itself."""
    argv = tuple(arguments(tester, endpoints, traffic, output_path(host)))
    if tester.namespace is None and not (tester.enter or tester.loops_back or tester.drives_cards):
        ports.await_carrier(host, list(tester.ports.values()))
    daemon = Daemon(
        name=DAEMON,
        argv=argv,
        namespace=tester.namespace,
        service=tester.service,
        whole_log=True,
        cpus=(tester.cpu,),
        environment={"RUNTIME_DIRECTORY": str(output_path(host).parent)},  # or DPDK would leave /run/dpdk
    )
    daemons.start(host, "trial", daemon)


class SilenceError(Exception):
    """Nothing of a stream comes back. The tester goes on meanwhile."""


def deaf_s(silences: int) -> float:
    """How long not to listen after so many silences of a device that lives, and may be silent for hours."""
    return float(2 ** (silences + 1) if silences else 0)


def end_window(host: Host) -> None:
    """The tester then drains, and writes its result."""
    host.attempt(f"{daemons.alive_test(host, DAEMON)} && kill -s USR1 {daemons.pid_text(host, DAEMON)}")


def batches(host: Host, traffic: Traffic, taken: int = 0, deaf_for_s: float = math.inf) -> Iterator[list[str]]:
    """The running tester's results after the first `taken`. Between them this blocks, and uses no CPU."""
    output, began = output_path(host), time.monotonic()
    deadline, event = began + longest_s(traffic), "waited"

    def wait_and_read() -> tuple[str, str]:
        now = time.monotonic()
        still_deaf_s = max(0, began + deaf_for_s - now)
        wait_s = max(1, min(deadline - now, traffic.interval_s or math.inf, still_deaf_s or math.inf))
        told = daemons.await_event(host, DAEMON, wait_s, f"{output}.alarm", "ended" if still_deaf_s else "silent")
        read = f"[ ! -e {words(output)} ] || {words('tail', '-n', f'+{taken + 1}', output)}"
        return told, host.output(read, "read the tester's results", 300)

    while event != "ended":
        event, text = host.despite_lost_connections(wait_and_read, deadline)
        *lines, _unfinished = text.split("\n")
        taken += len(lines)
        if lines:
            yield lines
        if event == "silent":
            raise SilenceError
        if event != "ended" and time.monotonic() > deadline:
            raise failure(host, f"has not ended in {longest_s(traffic):.0f} s")


def failure(host: Host, how: str) -> LabError:
    return host.error(f"the tester {how}. {daemons.log_tail(host, DAEMON)}")


def await_line(host: Host, traffic: Traffic, deaf_for_s: float = math.inf) -> str:
    """The line of JSON of a trial that has no intervals."""
    if not (lines := [line for batch in batches(host, traffic, 0, deaf_for_s) for line in batch]):
        raise failure(host, "ended without a result")
    if not json.loads(lines[-1])["last"]:
        raise failure(host, "ended too early")
    return lines[-1]


def await_result(host: Host, traffic: Traffic, gives_up: Callable[[], bool] | None = None) -> str:
    """In a silence, `gives_up` says whether to end the window."""
    silences = 0
    while gives_up:
        try:
            return await_line(host, traffic, deaf_s(silences))
        except SilenceError:
            silences += 1
            if gives_up():
                end_window(host)
                break
    return await_line(host, traffic)


def measure(
    host: Host, tester: Tester, endpoints: list[Endpoint], traffic: Traffic, gives_up: Callable[[], bool] | None = None
) -> Measurement:
    start(host, tester, endpoints, traffic)
    return parse_result(await_result(host, traffic, gives_up), traffic)
