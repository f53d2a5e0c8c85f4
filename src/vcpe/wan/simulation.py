"""The same graph and flows in ns-2. As in the study that this follows, its links count payload alone."""

import jinja2

from vcpe.host.shell import Host, words
from vcpe.records.wan import Simulated
from vcpe.resources import resource
from vcpe.spec.plan import Traffic
from vcpe.spec.wan.graph import Flow, Network, Scenario

_SETUP_S = 1  # for the label distribution
_LONGEST_S = 30  # nothing in it is random, so more would tell nothing new


def _window(traffic: Traffic) -> tuple[float, float]:
    begins_s = _SETUP_S + min(traffic.warmup_s, _LONGEST_S)
    return begins_s, begins_s + min(traffic.duration_s, _LONGEST_S)


def _numbers(network: Network) -> dict[str, dict[str, int]]:
    hosts = {name: len(network.routers) + index for index, name in enumerate(network.hosts)}
    return {"router": {name: index for index, name in enumerate(network.routers)}, "host": hosts}


def render(network: Network, scenario: Scenario, traffic: Traffic) -> str:
    """Only numbers reach the Tcl, and no name."""
    renderer = jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = renderer.from_string(resource("roles/wan/templates/simulation.tcl.j2").read_text())
    begins_s, stops_s = _window(traffic)
    times = {"starts_s": _SETUP_S, "begins_s": begins_s, "stops_s": stops_s, "drain_s": traffic.drain_s}
    return template.render(network=network, scenario=scenario, **_numbers(network), **times)


def _parse_figures(line: str, flow: Flow) -> Simulated:
    """A line from roles/wan/files/figures.awk."""
    sent, received, first_s, last_s, delays_ms, changes_ms = map(float, line.split())
    timed = received > 1
    return Simulated(
        flow=flow.name,
        receiver=flow.receivers[0],
        sent=int(sent),
        received=int(received),
        bps=8 * flow.payload * (received - 1) / (last_s - first_s) if timed else 0,
        delay_ms=delays_ms / received if timed else None,
        jitter_ms=changes_ms / (received - 1) if timed else None,
    )


def simulate(host: Host, network: Network, scenario: Scenario, traffic: Traffic) -> list[Simulated]:
    """The trace has a line for each packet at each hop, so it goes through a pipe and is never stored."""
    script = [
        words("cd", host.state_dir / "trial"),
        f"printf %s {words(resource('roles/wan/files/figures.awk').read_text())} >figures.awk",
        "cat >simulation.tcl",
        "ns simulation.tcl >&2",
        "cat figures",
    ]
    told = host.output("\n".join(script), "run the simulation in ns-2", 900, stdin=render(network, scenario, traffic))
    return [_parse_figures(line, flow) for line, flow in zip(told.splitlines(), scenario.flows, strict=True)]
