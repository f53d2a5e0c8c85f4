"""The same graph and flows in ns-2. As in the study that this follows, its links count payload alone."""

import itertools
import statistics
from collections import Counter

import jinja2

from vcpe.campaign.plan import Traffic
from vcpe.lab.host import Host, words
from vcpe.resources import resource
from vcpe.wan.graph import Network, Scenario
from vcpe.wan.results import Simulated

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
    times = {"starts_s": _SETUP_S, "stops_s": _window(traffic)[1], "drain_s": traffic.drain_s}
    return template.render(network=network, scenario=scenario, **_numbers(network), **times)


def parse_trace(trace: str, network: Network, scenario: Scenario, traffic: Traffic) -> list[Simulated]:
    """Each line is an event, its time, two nodes, a flow's number and a packet's."""
    hosts, (begins_s, ends_s) = _numbers(network)["host"], _window(traffic)
    sent_at: dict[str, float] = {}
    sent: Counter[int] = Counter()
    arrivals: dict[int, list[tuple[float, float]]] = {}
    for event, time, near, far, number, packet in map(str.split, trace.splitlines()):
        flow = scenario.flows[int(number)]
        if (event, int(near)) == ("+", hosts[flow.source]) and begins_s <= float(time) < ends_s:
            sent_at[packet] = float(time)
            sent[int(number)] += 1
        elif (event, int(far)) == ("r", hosts[flow.receivers[0]]) and packet in sent_at:
            arrivals.setdefault(int(number), []).append((float(time), 1000 * (float(time) - sent_at[packet])))
    found = []
    for index, flow in enumerate(scenario.flows):
        times, delays = ([it[part] for it in arrivals.get(index, [])] for part in (0, 1))
        timed = len(times) > 1
        found.append(
            Simulated(
                flow=flow.name,
                receiver=flow.receivers[0],
                sent=sent[index],
                received=len(times),
                bps=8 * flow.payload * (len(times) - 1) / (times[-1] - times[0]) if timed else 0,
                delay_ms=statistics.fmean(delays) if timed else None,
                jitter_ms=statistics.fmean(abs(b - a) for a, b in itertools.pairwise(delays)) if timed else None,
            )
        )
    return found


def simulate(host: Host, network: Network, scenario: Scenario, traffic: Traffic) -> list[Simulated]:
    folder, first_host = host.state_dir / "trial", len(network.routers)
    at_hosts = f'$5 == "cbr" && ($1 == "+" && $3 >= {first_host} || $1 == "r" && $4 >= {first_host})'
    script = (
        f"cd {words(folder)}\ncat >simulation.tcl\nns simulation.tcl >&2\n"
        f"{words('awk', f'{at_hosts} {{print $1, $2, $3, $4, $8, $12}}', 'trace')}"
    )
    trace = host.output(script, "run the simulation in ns-2", 900, stdin=render(network, scenario, traffic))
    return parse_trace(trace, network, scenario, traffic)
