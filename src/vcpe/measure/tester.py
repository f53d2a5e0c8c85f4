"""Running the tester on its host."""

import json
import re
import time
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath

from vcpe.campaign.plan import Stream, Traffic
from vcpe.errors import LabError
from vcpe.lab import daemons, parts, ports
from vcpe.lab.chain import SIDES, Endpoint, Side
from vcpe.lab.daemons import Daemon
from vcpe.lab.declared import Backend
from vcpe.lab.host import Host, words
from vcpe.lab.node import EAL_HUGEPAGES, EAL_NO_HUGEPAGES, EAL_OPTIONS
from vcpe.lab.survey import Survey
from vcpe.measure.results import PATHS, Measurement, parse_result
from vcpe.measure.soak import Soak
from vcpe.model import Model

DAEMON = "tester"
RESOLVE_S = 4.0
_GRACE_S = 60.0
_CARD = re.compile(r"[0-9a-f]{4,}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]")


class Tester(Model):
    program: str
    namespace: str | None
    ports: dict[Side, str]  # an interface's name; for DPDK also a PCI address, or a ring
    cpu: int
    spins: bool
    service: bool = False
    backend: Backend = "af_packet"
    writer_cpus: tuple[int, ...] = ()
    enter: tuple[str, ...] = ()  # a command that makes the ports, and then runs its arguments
    loops_back: bool = False  # each port receives what it sends

    @property
    def drives_cards(self) -> bool:
        return any(map(_CARD.fullmatch, self.ports.values()))


def plan_tester(survey: Survey, program: str, namespace: str | None, cabled: dict[Side, str]) -> Tester:
    declared = survey.declared
    placement = survey.placement(declared.profile.knobs)

    def device(given: str) -> str:
        nic = survey.ports.get(given)
        return (nic and ((declared.tester_backend == "dpdk" and nic.pci) or nic.name)) or given

    return Tester(
        program=program,
        namespace=namespace,
        ports={side: device(given) for side, given in cabled.items()},
        cpu=placement.tester,
        spins=placement.tester_spins,
        service=survey.uses_services and not declared.profile.as_found,
        backend=declared.tester_backend,
        writer_cpus=placement.housekeeping,
    )


def _device(tester: Tester, side: Side) -> tuple[str, list[str]]:
    """Its name for the tester, and the options that make DPDK find it."""
    name = tester.ports[side]
    if tester.backend != "dpdk":
        return name, []
    if _CARD.fullmatch(name):
        return name, ["-a", name]
    if tester.loops_back:
        return name, [f"--vdev={name}"]
    return f"net_af_packet_{side}", [f"--vdev=net_af_packet_{side},iface={name}"]


def _eal_options(tester: Tester) -> list[str]:
    memory = EAL_HUGEPAGES if tester.drives_cards else (*EAL_NO_HUGEPAGES, "-m", "128", "--no-pci")
    devices = [word for side in SIDES for word in _device(tester, side)[1]]
    return [f"--lcores=0@{tester.cpu}", *EAL_OPTIONS, *memory, *devices]


def _stream_option(tester: Tester, stream: Stream) -> str:
    source, destination = (SIDES.index(side) for side in PATHS[stream.direction])
    ends = f"from={source},to={source if tester.loops_back else destination}"
    frames = stream.replay or f"sizes={':'.join(map(str, stream.sizes))}"
    return f"--stream={ends},pps={stream.pps!r},{frames},dscp={stream.dscp},flows={stream.flows}"


def trial_options(tester: Tester, traffic: Traffic, output: object) -> list[str]:
    """All but the ports and the streams."""
    options = [f"--output={output}", f"--resolve={RESOLVE_S}", *["--spin"] * tester.spins]
    options += [f"--warmup={traffic.warmup_s}", f"--duration={traffic.duration_s}", f"--drain={traffic.drain_s}"]
    if traffic.interval_s:
        options += [f"--interval={traffic.interval_s}", *(f"--writer-cpu={cpu}" for cpu in tester.writer_cpus)]
    return options


def arguments(tester: Tester, endpoints: list[Endpoint], traffic: Traffic, output: object) -> list[str]:
    ends = {endpoint.side: endpoint for endpoint in endpoints}
    argv = [*tester.enter, tester.program, f"--backend={tester.backend}"]
    for side in SIDES:
        end, vlan = ends[side], f",vlan={ends[side].vlan}" if ends[side].vlan else ""
        argv.append(f"--port=device={_device(tester, side)[0]},address={end.address},gateway={end.gateway}{vlan}")
    argv += [_stream_option(tester, stream) for stream in traffic.streams]
    argv += trial_options(tester, traffic, output)
    return [*argv, "--", *_eal_options(tester)] if tester.backend == "dpdk" else argv


def longest_s(traffic: Traffic) -> float:
    return RESOLVE_S + traffic.warmup_s + traffic.duration_s + traffic.drain_s + _GRACE_S


def output_path(host: Host) -> PurePosixPath:
    return host.state_dir / "trial" / "result.json"


def start(host: Host, tester: Tester, endpoints: list[Endpoint], traffic: Traffic) -> None:
    """The tester runs detached, and stops by itself."""
    argv = tuple(arguments(tester, endpoints, traffic, output_path(host)))
    parts.begin(host, "trial")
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


def _batches(host: Host, traffic: Traffic) -> Iterator[list[str]]:
    """The running tester's results, from its first. Between them this blocks on a lock, and uses no CPU."""
    output, deadline, taken, ended = output_path(host), time.monotonic() + longest_s(traffic), 0, False

    def wait_and_read() -> tuple[bool, str]:
        wait_s = max(1, min(deadline - time.monotonic(), traffic.interval_s or float("inf")))
        has_ended = daemons.await_exit(host, DAEMON, wait_s)
        read = f"[ ! -e {words(output)} ] || {words('tail', '-n', f'+{taken + 1}', output)}"
        return has_ended, host.output(read, "read the tester's results", 300)

    while not ended:
        ended, text = host.despite_lost_connections(wait_and_read, deadline)
        *lines, _unfinished = text.split("\n")
        taken += len(lines)
        if lines:
            yield lines
        if not ended and time.monotonic() > deadline:
            raise _failure(host, f"has not ended in {longest_s(traffic):.0f} s")


def _failure(host: Host, how: str) -> LabError:
    return host.error(f"the tester {how}. {daemons.log_tail(host, DAEMON)}")


def await_result(host: Host, traffic: Traffic) -> str:
    """The line of JSON of a trial that has no intervals."""
    if not (lines := [line for batch in _batches(host, traffic) for line in batch]):
        raise _failure(host, "ended without a result")
    if not json.loads(lines[-1])["last"]:
        raise _failure(host, "ended too early")
    return lines[-1]


def measure(host: Host, tester: Tester, endpoints: list[Endpoint], traffic: Traffic) -> Measurement:
    start(host, tester, endpoints, traffic)
    return parse_result(await_result(host, traffic), traffic)


def follow_soak(host: Host, traffic: Traffic, keep: Callable[[Measurement], object], paused_at: int) -> Measurement:
    """`keep` is given the soak as it grows.

    When nothing arrives in an interval, this pauses: it returns the soak so far, with its `fault`, so that the caller
    can look whether the node is dead. `paused_at` is the number of intervals at the last pause. The next waits for
    twice as many, since a living device may be silent for hours.
    """
    soak = Soak()
    for batch in _batches(host, traffic):
        for line in batch:
            soak.add(parse_result(line, traffic))
        if not (seen := soak.so_far()).fault:
            return seen
        keep(seen)
        if soak.is_silent and len(soak.intervals) >= 2 * paused_at:
            return seen
    raise _failure(host, "ended too early" if soak.intervals else "ended without a result")
