"""The tables that say why: gates, knobs, the published study, where frames were lost, and what came with a spike."""

import statistics
from collections.abc import Sequence

from vcpe.analysis.answers import Check
from vcpe.analysis.comparisons import Comparison
from vcpe.analysis.findings import judge_findings, study
from vcpe.analysis.summary import Summary
from vcpe.records.node_view import Activity, Spike
from vcpe.records.run import TrialRecord
from vcpe.report.checks import limit_text, state_text, subject_text, value_text
from vcpe.report.tables import CELL, Table, where
from vcpe.report.wording import MISSING, case, compared_text, knob_text, ratio, ratio_columns, span, topology_text
from vcpe.store.folder import Run
from vcpe.text import counted, significant

_SPIKES_SHOWN = 3
_RATES = {
    "interrupts": "Interrupts",
    "context_switches": "Context switches",
    "waited_us": "Waited for a CPU, µs",
    "steal_ms": "Steal, ms",
    "upcalls": "Upcalls",
    "pmd_iterations": "PMD iterations",
    "pmd_packets": "PMD packets",
}


def gates(checks: Sequence[Check]) -> Table:
    """The gravest first."""
    rows = [
        (
            *(str(it.gate or MISSING), *where(it), subject_text(it), limit_text(it)),
            *(value_text(it), ratio(it.detectable) if it.detectable else "", state_text(it), it.reason or ""),
        )
        for it in sorted(checks, key=lambda check: -check.severity)
    ]
    return Table(("Gate", *CELL, "Metric", "Limit", "Found", "Would catch", "State", "Why"), rows, range(5, 8))


def knob_effects(summary: Summary) -> Table:
    rows = [(it.topology, case(it), str(it.rank), knob_text(it), *ratio_columns(it)) for it in summary.knob_effects]
    return Table(("Topology", "Frame", "Rank", "Without", "Mean latency ×", "95 %", "Verdict"), rows, range(4, 6))


def _ours(metric: str, values: Sequence[float]) -> str:
    if not values:
        return MISSING
    if metric == "loss":
        lost, sent = map(round, values)
        return f"{lost:,} of {counted(sent, 'frame')}" if lost else "none"
    if metric == "latency_mean" and max(values) < 1:
        return f"{span([100 - 100 * each for each in values], '{:.0f}'.format, '–')} % lower"
    if max(values) < 1:
        return f"{span([1 / each for each in values], lambda factor: significant(factor, 2), '–')}× lower"
    return f"{span(values, ratio, '–')}× as high"


def published(run: Run, summary: Summary) -> Table:
    rows = [
        (it.title, topology_text(it.topology), it.published, _ours(it.metric, judged.values), judged.outcome)
        for it, judged in zip(study().findings, judge_findings(run.record.campaign, summary), strict=False)
    ]
    return Table(("Finding", "Topology", "Published", "This run", "The finding"), rows)


def losses(summary: Summary) -> Table:
    rows: list[tuple[str, ...]] = []
    for cell in (cell for cell in summary.cells if cell.lost_in_all):
        for loss in cell.losses:
            drops = ", ".join(f"{reason} {count:,}" for reason, count in loss.drops.items())
            rows.append((*where(cell), loss.direction, f"{loss.frames:,}", loss.place, drops))
        if (rest := cell.lost_in_all - sum(loss.frames for loss in cell.losses)) > 0:
            rows.append((*where(cell), MISSING, f"{rest:,}", "at no hop that counters show, or after the drain", ""))
    return Table((*CELL, "Direction", "Frames", "Lost", "The device's own count"), rows, range(4, 5))


def _sampled(run: Run) -> list[tuple[TrialRecord, Activity]]:
    return [(trial, trial.activity) for trial in run.trials if trial.valid and trial.activity]


def _brief(rate: float) -> str:
    return f"{rate / 1e6:.2f}M" if rate >= 1e6 else f"{rate / 1e3:.0f}k" if rate >= 1e4 else f"{rate:.0f}"


def _beside_usual(name: str, spike: Spike, activity: Activity) -> str:
    if name not in spike.rates or name not in activity.usual:
        return MISSING
    return f"{_brief(spike.rates[name])} ({_brief(activity.usual[name])})"


def spikes(run: Run) -> Table:
    sampled = _sampled(run)
    names = [name for name in _RATES if any(name in activity.usual for _, activity in sampled)]
    rows = []
    for profile in run.record.campaign.profiles:
        own = [(spike, trial, it) for trial, it in sampled if trial.profile == profile.name for spike in it.spikes]
        for spike, trial, activity in sorted(own, key=lambda found: -found[0].delay_ns)[:_SPIKES_SHOWN]:
            rates = [_beside_usual(name, spike, activity) for name in names]
            rows.append((trial.profile, trial.name, significant(spike.delay_ns / 1000), *rates))
    return Table(("Profile", "Attempt", "Latency µs", *map(_RATES.__getitem__, names)), rows, range(2, 3 + len(names)))


def sampler_text(run: Run) -> str:
    activities: Sequence[Activity] = [activity for _, activity in _sampled(run)]
    period = span([it.period_s for it in activities], "{:g}".format)
    cost = significant(statistics.median(it.cost_percent for it in activities), 2)
    return f"The node was sampled every {period} s, which took {cost} % of a CPU, and the switch's time to answer."


def watching_costs(costs: Sequence[Comparison], how: str) -> Table:
    shown = [it for it in costs if it.metric in ("latency_mean", "latency_p99", "latency_max")]
    rows = [(*where(it), compared_text(it.metric), *ratio_columns(it)) for it in shown]
    return Table((*CELL, "Metric", f"{how} ÷ not", "95 %", "Verdict"), rows, range(4, 6))
