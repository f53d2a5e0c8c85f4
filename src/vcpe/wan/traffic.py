"""A scenario's flows, all at once: UDP from the tester, with a port for each host, and TCP beside it."""

import json
from collections.abc import Callable

from vcpe import addresses
from vcpe.host import daemons, parts
from vcpe.host.daemons import Daemon
from vcpe.host.shell import Host
from vcpe.measure.output import stream_result
from vcpe.measure.tester import DAEMON, Tester, await_result, output_path, trial_options
from vcpe.measure.validity import DIED
from vcpe.records.measurement import Measurement, PortResult
from vcpe.spec.plan import Stream, Traffic
from vcpe.spec.wan.graph import UDP_HEADERS_BYTES, Flow, Network, Scenario
from vcpe.wan import layout, tcp


def _streams(scenario: Scenario) -> list[tuple[Flow, str]]:
    """Those that send come first, in the order of their UDP ports. The rest count a further receiver."""
    udp = [flow for flow in scenario.flows if flow.protocol == "udp"]
    return [*((flow, flow.receivers[0]) for flow in udp), *((it, host) for it in udp for host in it.receivers[1:])]


def _hosts(scenario: Scenario) -> list[str]:
    return list(dict.fromkeys(host for flow, receiver in _streams(scenario) for host in (flow.source, receiver)))


def _port_option(network: Network, tester: Tester, host: str) -> str:
    own = f"address={layout.address(network, host)}"
    if host == network.vcpe:
        return f"--port=device={tester.ports['lan']},{own},gateway={addresses.endpoints(1)[0].gateway}"
    device = f"device={layout.cable(network, host)},mac={layout.mac(network, host)}"
    return f"--port={device},{own},gateway={layout.GATEWAY}"


def _stream_option(network: Network, scenario: Scenario, flow: Flow, receiver: str) -> str:
    port = _hosts(scenario).index
    if receiver != flow.receivers[0]:
        return f"--stream=copy={_streams(scenario).index((flow, flow.receivers[0]))},to={port(receiver)}"
    keys = [f"from={port(flow.source)}", f"to={port(receiver)}", f"pps={flow.pps!r}", f"dscp={flow.dscp}"]
    keys += [f"sizes={flow.payload + UDP_HEADERS_BYTES}", *["fragments"] * (flow.fragments > 1)]
    keys += [f"spread={layout.destination(network, scenario, flow)}"] * flow.multicast
    return f"--stream={','.join(keys)}"


def _parse(line: str, scenario: Scenario) -> Measurement:
    raw = json.loads(line)
    ports = {host: PortResult(**port) for host, port in zip(_hosts(scenario), raw["ports"], strict=True)}
    streams = [
        stream_result(
            Stream(direction="upstream", pps=flow.pps, sizes=(flow.payload + UDP_HEADERS_BYTES,), dscp=flow.dscp),
            counts | {"flow": flow.name, "receiver": receiver},
            ports[receiver],
        )
        for (flow, receiver), counts in zip(_streams(scenario), raw["streams"], strict=True)
    ]
    first = scenario.flows[0].name
    own, others = ([it for it in streams if (it.flow == first) == wanted] for wanted in (True, False))
    return Measurement(**raw | {"ports": ports, "streams": own, "other_streams": others})


def measure(
    host: Host, tester: Tester, network: Network, scenario: Scenario, traffic: Traffic, has_died: Callable[[], bool]
) -> Measurement:
    argv = [tester.program, *(_port_option(network, tester, it) for it in _hosts(scenario))]
    argv += [_stream_option(network, scenario, *stream) for stream in _streams(scenario)]
    argv += trial_options(tester, traffic, output_path(host))
    parts.begin(host, "trial")
    tcp.start(host, network, scenario, traffic)
    daemons.start(host, "trial", Daemon(name=DAEMON, argv=tuple(argv), namespace=tester.namespace, cpus=(tester.cpu,)))
    seen = _parse(await_result(host, traffic, has_died), scenario)
    if has_died():
        return seen.model_copy(update={"fault": DIED})
    return seen.model_copy(update={"transfers": tuple(tcp.finish(host, scenario, traffic))})
