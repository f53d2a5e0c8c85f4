"""Running the tester on its host, and reading what it counted."""

import json
from typing import Any

from vcpe.campaign.plan import Stream, Traffic
from vcpe.lab import daemons, parts, ports
from vcpe.lab.chain import SIDES, Endpoint, Side
from vcpe.lab.daemons import Daemon
from vcpe.lab.host import Host
from vcpe.lab.survey import Survey
from vcpe.measure.distribution import Distribution, encode_buckets
from vcpe.model import Model

DAEMON = "tester"
RESOLVE_S = 4.0
_GRACE_S = 60.0

# The side that each direction leaves from, and the side that it arrives on.
PATHS: dict[str, tuple[Side, Side]] = {"upstream": ("lan", "wan"), "downstream": ("wan", "lan")}


class Tester(Model):
    program: str
    namespace: str | None
    ports: dict[Side, str]
    cpu: int
    spins: bool
    service: bool = False


def plan_tester(survey: Survey, program: str, namespace: str | None, cabled: dict[Side, str]) -> Tester:
    declared = survey.declared
    placement = survey.placement(declared.profile.knobs)
    return Tester(
        program=program,
        namespace=namespace,
        ports={
            side: nic.name if (nic := survey.ports.get(given)) and nic.name else given for side, given in cabled.items()
        },
        cpu=placement.tester,
        spins=placement.tester_spins,
        service=survey.uses_services and not declared.profile.as_found,
    )


class PortResult(Model):
    resolved: bool
    arp_requests: int
    dropped: int  # by the tester's own receiver
    corrupt: int
    foreign: int


class StreamResult(Stream):
    slots: int
    skipped: int
    send_failures: int
    sent: int
    received: int
    lost: int
    duplicates: int
    reordered: int
    too_late: int
    negative_delays: int
    remarked: int
    hops: tuple[int, int] | None  # the fewest and the most routers that a frame crossed
    latency: Distribution | None
    jitter: Distribution | None


class Measurement(Model):
    backend: str
    clock: str
    started_unix_ns: int
    clock_step_ns: int
    ports: dict[Side, PortResult]
    streams: tuple[StreamResult, ...]


def arguments(tester: Tester, endpoints: list[Endpoint], traffic: Traffic) -> list[str]:
    ends = {endpoint.side: endpoint for endpoint in endpoints}
    argv = [tester.program]
    for side in SIDES:
        end, vlan = ends[side], f",vlan={ends[side].vlan}" if ends[side].vlan else ""
        argv.append(f"--port=device={tester.ports[side]},address={end.address},gateway={end.gateway}{vlan}")
    for stream in traffic.streams:
        source, destination = (SIDES.index(side) for side in PATHS[stream.direction])
        sizes = ":".join(map(str, stream.sizes))
        argv.append(f"--stream=from={source},to={destination},pps={stream.pps!r},sizes={sizes},dscp={stream.dscp}")
    argv += [f"--resolve={RESOLVE_S}", f"--warmup={traffic.warmup_s}", f"--duration={traffic.duration_s}"]
    return [*argv, f"--drain={traffic.drain_s}", *(["--spin"] if tester.spins else [])]


def measure(host: Host, tester: Tester, endpoints: list[Endpoint], traffic: Traffic) -> Measurement:
    """The tester runs detached and stops by itself. Meanwhile this blocks on a lock, and uses no CPU."""
    output = host.state_dir / "trial" / "result.json"
    argv = (*arguments(tester, endpoints, traffic), f"--output={output}")
    parts.begin(host, "trial")
    if tester.namespace is None:
        ports.await_carrier(host, list(tester.ports.values()))
    daemon = Daemon(name=DAEMON, argv=argv, namespace=tester.namespace, service=tester.service, cpus=(tester.cpu,))
    daemons.start(host, "trial", daemon)
    longest_s = RESOLVE_S + traffic.warmup_s + traffic.duration_s + traffic.drain_s + _GRACE_S
    if not daemons.await_exit(host, DAEMON, longest_s):
        raise host.error(f"the tester has not ended after {longest_s:.0f} s. {daemons.log_tail(host, DAEMON)}")
    text = host.read(output)
    if not text:
        raise host.error(f"the tester ended without a result. {daemons.log_tail(host, DAEMON)}")
    return parse_result(text, traffic)


def parse_result(text: str, traffic: Traffic) -> Measurement:
    raw = json.loads(text)
    ends = {side: PortResult(**port) for side, port in zip(SIDES, raw["ports"], strict=True)}
    streams = [
        _stream_result(stream, counts, ends[PATHS[stream.direction][1]])
        for stream, counts in zip(traffic.streams, raw["streams"], strict=True)
    ]
    return Measurement(**raw | {"ports": ends, "streams": streams})


def _stream_result(stream: Stream, counts: dict[str, Any], receiver: PortResult) -> StreamResult:
    distributions = {
        name: Distribution(**found, histogram=encode_buckets(found["buckets"]))
        for name in ("latency", "jitter")
        if (found := counts[name])
    }
    lost = max(0, counts["sent"] - counts["received"] - receiver.dropped)
    return StreamResult(**dict(stream) | counts | distributions, lost=lost)
