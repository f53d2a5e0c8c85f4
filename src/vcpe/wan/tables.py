"""The report's tables for a WAN."""

import statistics
from collections import Counter
from collections.abc import Iterator, Mapping

from vcpe.records.findings import Judged
from vcpe.records.wan import FlowCell, WanSummary, flow_label
from vcpe.report.tables import Table
from vcpe.report.wording import MISSING, span
from vcpe.spec.wan.graph import Scenario, Wan
from vcpe.spec.wan.routing import ip_route
from vcpe.text import counted, listed, significant
from vcpe.wan.studies import load_study

_METRICS = {"throughput_mbps": "Mbit/s", "loss_percent": "Loss, %", "delay_ms": "Delay, ms", "jitter_ms": "Jitter, ms"}
_SOURCES = {"tester": "measured", "iperf3": "measured, TCP", "sum": "measured", "ns-2": "simulated"}


def _case(wan: Wan, factors: Mapping[str, str], profile: str = "") -> str:
    levels = [f"{factor} {level}" for factor, level in factors.items()]
    return ", ".join([profile] * bool(profile and wan.network.vcpe) + levels) or "the only one"


def _mean(cell: FlowCell, metric: str, spread: bool = False) -> str:
    if not (values := list(cell.values(metric).values())):
        return MISSING
    deviation = f" ({significant(round(statistics.stdev(values), 6), 2)})" if spread and len(values) > 1 else ""
    return significant(round(statistics.fmean(values), 6), 4 if metric == "throughput_mbps" else 3) + deviation


def headline(summary: WanSummary) -> str:
    outcomes = Counter(finding.outcome for finding in summary.findings)
    if not outcomes:
        return f"{counted(len({cell.flow for cell in summary.flows if cell.receiver}), 'flow')} crossed the WAN."
    return f"Of {counted(outcomes.total(), 'finding')}: {listed(f'{n} {word}' for word, n in outcomes.most_common())}."


def _found(finding: Judged) -> str:
    return span(finding.values, lambda value: significant(round(value, 6), 4)) if finding.values else MISSING


def _outcome(finding: Judged) -> str:
    needs = finding.outcome == "inconclusive" and finding.rounds_needed
    return f"{finding.outcome}; it needs about {finding.rounds_needed:,} rounds" if needs else finding.outcome


def findings(summary: WanSummary) -> Table:
    rows = [
        (it.title, it.test, _found(it), ", ".join(f"{count} {word}" for word, count in it.cases.items()), _outcome(it))
        for it in summary.findings
    ]
    return Table(("Finding", "Tested as", "Found", "Cases", "Outcome"), rows)


def published(wan: Wan, summary: WanSummary) -> Table:
    study_rows = load_study(wan.study).rows
    metrics = [metric for metric in _METRICS if any(metric in row.figures for row in study_rows)]
    rows = [
        (
            *(_case(wan, cell.factors, cell.profile), flow_label(cell.flow, cell.receiver), _SOURCES[cell.source]),
            *(it for m in metrics for it in (f"{row.figures[m]:g}" if m in row.figures else MISSING, _mean(cell, m))),
        )
        for row in study_rows
        for cell in filter(row.of.covers, summary.flows)
    ]
    headers = [header for metric in metrics for header in (f"{_METRICS[metric]}: published", "ours")]
    return Table(("Case", "Flow", "Ours is", *headers), rows, range(3, 3 + len(headers)))


def flows(wan: Wan, summary: WanSummary) -> Table:
    rows = [
        (
            *(_case(wan, cell.factors, cell.profile), cell.flow, cell.receiver, _SOURCES[cell.source]),
            *(_mean(cell, metric, metric == "throughput_mbps") for metric in _METRICS),
        )
        for cell in summary.flows
    ]
    return Table(("Case", "Flow", "To", "Source", *_METRICS.values()), rows, range(4, 8))


def drops(wan: Wan, summary: WanSummary) -> Table:
    rows = [
        (_case(wan, it.factors, it.profile), " to ".join(it.hop), it.queue, f"{it.dropped:,}", f"{it.sent:,}")
        for it in summary.drops
    ]
    return Table(("Case", "Link", "Queue", "Dropped", "Sent"), rows, range(3, 5))


def links(wan: Wan) -> Table:
    network = wan.network

    def with_hosts(router: str) -> str:
        hosts = [it + " behind the vCPE" * (it == network.vcpe) for it, at in network.hosts.items() if at == router]
        return f"{router} ({', '.join(hosts)})" if hosts else router

    rows = [(*map(with_hosts, link.ends), f"{link.bps / 1e6:g}", f"{link.queue:,}") for link in network.links]
    return Table(("Router (hosts)", "Router (hosts)", "Mbit/s", "Queue, packets"), rows, range(2, 4))


def _ways(wan: Wan, scenario: Scenario) -> Iterator[tuple[str, str]]:
    hosts = wan.network.hosts
    for flow in scenario.flows:
        if path := scenario.path_of(flow):
            trunk = f", in a trunk of {path.reserve_bps / 1e6:g} Mbit/s" if path.reserve_bps else ""
            yield flow.name, f"MPLS: {'; '.join(' → '.join(branch) for branch in path.branches)}{trunk}"
        else:
            yield flow.name, f"IP: {' → '.join(ip_route(wan.network, hosts[flow.source], hosts[flow.receivers[0]]))}"
    yield from ((name, "not placed, and so not sent") for name in scenario.unplaced)


def ways(wan: Wan) -> Table:
    """Each with the levels that all its cases share."""
    found: dict[tuple[str, str], dict[str, str]] = {}
    for scenario in wan.scenarios:
        for way in _ways(wan, scenario):
            shared = found.get(way, scenario.factors)
            found[way] = {name: it for name, it in shared.items() if scenario.factors[name] == it}
    return Table(("Flow", "Way", "With"), [(*way, _case(wan, it) if it else "") for way, it in sorted(found.items())])
