"""TCP flows, from iperf3 in the namespaces of their hosts."""

import json
from typing import Any

from vcpe.host import daemons
from vcpe.host.daemons import Daemon
from vcpe.host.shell import Host, in_namespace
from vcpe.measure.tester import longest_s
from vcpe.records.wan import Transfer
from vcpe.spec.plan import Traffic
from vcpe.spec.wan.graph import Flow, Network, Scenario
from vcpe.wan import layout


def _flows(scenario: Scenario) -> dict[str, Flow]:
    return {f"iperf3-{index}": flow for index, flow in enumerate(scenario.flows) if flow.protocol == "tcp"}


def start(host: Host, network: Network, scenario: Scenario, traffic: Traffic) -> None:
    bounded, clients = ("timeout", "--foreground", "-s", "KILL", f"{longest_s(traffic):.0f}", "iperf3"), []
    for name, flow in _flows(scenario).items():
        port, far = layout.port_number(scenario, flow), layout.host_namespace(network, flow.receivers[0])
        listens = ("sh", "-c", f"ss -Hltn sport = {port} | grep -q .")
        argv = (*bounded, "--server", "--one-off", f"--port={port}", "--json")
        server = Daemon(name=f"{name}-server", argv=argv, namespace=far, ready=(*in_namespace(far), *listens))
        daemons.start_all(host, "trial", [server])
        options = [f"--client={layout.address(network, flow.receivers[0])}", f"--port={port}", "--json"]
        options += [f"--set-mss={flow.payload}", f"--congestion={flow.congestion}", f"--tos={flow.dscp << 2}"]
        options += [f"--time={traffic.warmup_s + traffic.duration_s:.0f}", "--get-server-output"]
        near = layout.host_namespace(network, flow.source)
        clients.append(Daemon(name=name, argv=(*bounded, *options), namespace=near, whole_log=True))
    for client in clients:
        daemons.start(host, "trial", client)


def _received_bps(told: dict[str, Any], warmup_s: float) -> float:
    """From the receiver's own seconds, because with --omit iperf3 now and then counts the warm-up's bytes."""
    if not warmup_s:
        return float(told["end"]["sum_received"]["bits_per_second"])
    seconds = [interval["sum"] for interval in told["server_output_json"]["intervals"]]
    ends_s = told["start"]["test_start"]["duration"]
    within = [it for it in seconds if warmup_s < (it["start"] + it["end"]) / 2 < ends_s]
    return float(8 * sum(it["bytes"] for it in within) / sum(it["seconds"] for it in within))


def parse_transfer(text: str, flow: str, receiver: str, warmup_s: float = 0) -> Transfer:
    try:
        told = json.loads(text)
        if "error" in told:
            raise ValueError(told["error"])
        begun, ended = told["start"], told["end"]
        if begun["test_start"]["protocol"] != "TCP":
            raise ValueError("it was no TCP test")
        return Transfer(
            flow=flow,
            receiver=receiver,
            bps=_received_bps(told, warmup_s),
            retransmits=ended["sum_sent"].get("retransmits"),
            mss=begun.get("tcp_mss", begun.get("tcp_mss_default")),
            congestion=ended.get("sender_tcp_congestion"),
        )
    except (json.JSONDecodeError, KeyError, TypeError, ZeroDivisionError):
        raise ValueError(f"its output is no result: {text[-300:].strip() or 'nothing'}") from None


def finish(host: Host, scenario: Scenario, traffic: Traffic) -> list[Transfer]:
    transfers = []
    for name, flow in _flows(scenario).items():
        daemons.await_event(host, name, longest_s(traffic), host.state_dir / "trial" / name)
        text = host.read(daemons.log_path(host.state_dir, name))
        try:
            transfers.append(parse_transfer(text, flow.name, flow.receivers[0], traffic.warmup_s))
        except ValueError as error:
            raise host.error(f"iperf3 failed for the flow {flow.name}: {error}") from None
    return transfers
