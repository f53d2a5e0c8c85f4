"""What a run found, in sentences: the verdict, its gates, and what it could have detected."""

from collections import Counter
from collections.abc import Iterator, Sequence

from vcpe.analysis.comparisons import Comparison
from vcpe.analysis.gates import Check
from vcpe.analysis.summary import Summary
from vcpe.campaign.campaign import Campaign
from vcpe.report.wording import case, ratio, significant, span, topology_text
from vcpe.text import counted, listed


def headlines(campaign: Campaign, summary: Summary) -> list[str]:
    """One sentence on mean latency for each candidate that the campaign lists, and one on an ablation."""
    means = [found for found in summary.comparisons if found.metric == "latency_mean"]
    groups = [[it for it in means if it.candidate == each.name] for each in campaign.profiles if not each.varies]
    lines = [*(_headline(group) for group in groups if group), *_ablation(summary)]
    return lines or ["This run holds no two profiles to compare."]


def _headline(group: Sequence[Comparison]) -> str:
    verdicts = Counter(comparison.verdict for comparison in group).most_common()
    overloaded = sum("overloaded" in comparison.labels for comparison in group)
    return (
        f"The mean latency of {group[0].candidate} was {span([it.ratio for it in group], ratio)} times that of "
        f"{group[0].reference}: {listed(f'{word} in {count}' for word, count in verdicts)} of "
        f"{counted(len(group), 'case')}{f', with loss in {overloaded}' if overloaded else ''}."
    )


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
    for metric, name in (("latency_mean", "mean latency"), ("latency_max", "maximum latency")):
        if found := [it.detectable for it in summary.comparisons if it.metric == metric and it.detectable]:
            yield f"Four times in five, this run would detect a factor of {span(found, ratio)} in {name}."
    if control := summary.control:
        yield (
            f"The A/A control gave a verdict in {control.false_verdicts:,} of "
            f"{counted(control.comparisons, 'comparison')}; chance gives one in twenty."
        )
