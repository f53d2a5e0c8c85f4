"""What a run found, in sentences: the verdict, its gates, and what it could have detected."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vcpe.analysis.comparisons import Comparison
from vcpe.analysis.gates import Check
from vcpe.analysis.summary import Summary
from vcpe.campaign.campaign import Campaign
from vcpe.report.wording import case, ratio, significant, span, topology_text
from vcpe.text import counted, listed
from vcpe.wan import tables as wan_tables


def headlines(campaign: Campaign, summary: Summary) -> list[str]:
    """For each candidate that the campaign lists, and for an ablation. A better mean must not hide a worse tail."""
    lines = [wan_tables.headline(summary.wan)] if summary.wan else []
    for name in (profile.name for profile in campaign.profiles if not profile.varies):
        own = [found for found in summary.comparisons if found.candidate == name]
        if means := [found for found in own if found.metric == "latency_mean"]:
            overloaded = sum("overloaded" in found.labels for found in means)
            lines.append(
                f"The mean latency of {name} was {span([it.ratio for it in means], ratio)} times that of "
                f"{means[0].reference}: {_tally(means)}{f', with loss in {overloaded}' if overloaded else ''}."
            )
        if maxima := [found for found in own if found.metric == "latency_max"]:
            lines[-1] += f" Its maximum was {span([it.ratio for it in maxima], ratio)} times as high: {_tally(maxima)}."
    return [*lines, *_ablation(summary)] or ["This run holds no two profiles to compare."]


def _tally(group: Sequence[Comparison]) -> str:
    verdicts = Counter(comparison.verdict for comparison in group).most_common()
    return f"{listed(f'{word} in {count}' for word, count in verdicts)} of {counted(len(group), 'case')}"


def _ablation(summary: Summary) -> Iterator[str]:
    clear = [it for it in summary.knob_effects if it.verdict == "worse" and it.applied]
    if most := max(clear, key=lambda it: it.ratio, default=None):
        yield (
            f"The knob that bought most was {most.knob}: without it, the mean latency of {most.reference} was "
            f"{ratio(most.ratio)} times as high ({topology_text(most.topology)}, {case(most)})."
        )
    elif summary.knob_effects:
        yield f"No knob clearly lowered the mean latency of {summary.knob_effects[0].reference}."


def gates_text(summary: Summary) -> str | None:
    states = Counter(check.state for check in summary.gates)
    counts = [f"{states[state]:,} {state}" for state in ("failed", "passed", "skipped") if states[state]]
    return f"Gate checks: {listed(counts)}." if counts else None


def limit_text(check: Check) -> str:
    if check.kind == "max":
        return f"{check.limit:,.10g} {'%' if check.metric == 'loss' else 'µs'}"
    return f"{check.limit:g} × {'the reference' if check.kind == 'max_ratio' else 'the accepted run'}"


def value_text(check: Check) -> str:
    if check.value is None:
        return check.reason or ""
    if check.low is None or check.high is None:
        return f"{significant(check.value)} {'%' if check.metric == 'loss' else 'µs'}"
    return f"{ratio(check.value)} ({ratio(check.low)}–{ratio(check.high)})"


def check_text(check: Check) -> str:
    cell = f"gate {check.gate}: {check.profile}, {check.topology}, {case(check)}: {check.metric}"
    if check.value is None:
        return f"{cell} was not judged: {check.reason}."
    return f"{cell} is {value_text(check)}, and its limit is {limit_text(check)}."


def sensitivity(summary: Summary) -> Iterator[str]:
    factors = [
        f"{span(found, ratio)} in {name}"
        for metric, name in (("latency_mean", "mean latency"), ("latency_max", "the maximum"))
        if (found := [it.detectable for it in summary.comparisons if it.metric == metric and it.detectable])
    ]
    if factors:
        yield f"Four times in five, this run would detect a factor of {', and of '.join(factors)}."
    if control := summary.control:
        yield (
            f"The A/A control gave a verdict in {control.false_verdicts:,} of "
            f"{counted(control.comparisons, 'comparison')}; chance gives one in twenty."
        )
