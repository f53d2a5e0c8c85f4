"""The first screen, in the same words for the terminal, the Markdown and the page."""

from collections.abc import Iterator, Sequence

from vcpe.analysis.cells import Cell
from vcpe.analysis.comparisons import Comparison, ShareComparison
from vcpe.analysis.evidence import HEAVY_LOSS_PERCENT
from vcpe.analysis.outages import lossy_stretches
from vcpe.analysis.summary import Summary
from vcpe.report import causes, costs, sla, streams, sweeps, tenants
from vcpe.report.sla import Line
from vcpe.report.wording import by_prominence, compared_text, delay_text, place_text, ratio, span
from vcpe.spec.metrics import HEADLINES
from vcpe.store.folder import Run
from vcpe.text import clock_time, counted, duration_text, listed

_FIGURES_TOLD = 3


def first_screen(run: Run, summary: Summary, overloads: bool = False) -> list[Line]:
    """A lab that `overloads` loses frames by design, and its costs are not those of a device."""
    campaign = run.record.campaign
    names = [profile.name for profile in campaign.profiles if not profile.varies]
    unswept = [profile.name for profile in campaign.profiles if not (profile.varies or profile.swept)]
    found = [
        *(line for name in names for line in _losses(run, summary, name, overloads)),
        *sweeps.lines(summary),
        *(line for name in unswept for line in (streams.bought if campaign.streams else _bought)(summary, name)),
        *causes.lines(summary),
        *_ablation(summary),
        *(() if overloads else costs.lines(run, summary)),
        *tenants.seat_lines(run),
    ]
    standing, *margins = sla.sla_lines(campaign, summary)
    return [
        *(Line(text, "missed") for text in tenants.crossing_lines(run)),
        standing,
        *map(Line, tenants.worst_lines(campaign, summary)),
        *margins,
        *sla.soak_lines(campaign, summary),
        *map(Line, found),
        Line(f"Next: {sla.next_step(campaign, summary)}."),
    ]


def _losses(run: Run, summary: Summary, name: str, overloads: bool) -> Iterator[str]:
    cells = [cell for cell in summary.cells if cell.profile == name]
    told = []
    if shaped := sum(cell.shaped for cell in cells):
        told.append(f"The shaper of {name} dropped {counted(shaped, 'frame')} to hold its rate.")
    if (lost := sum(cell.lost_in_all for cell in cells) - shaped) and not overloads:
        times = [it.started_unix_ns for trial in run.trials if trial.profile == name for it in lossy_stretches(trial)]
        when = f", first in the interval from {clock_time(min(times))} UTC" if times else ""
        told.append(f"{name} lost {counted(lost, 'frame')}{' besides' * bool(shaped)}{when}.")
    if copies := sum(cell.duplicates for cell in cells):
        told.append(f"{name} delivered {counted(copies, 'duplicate')}.")
    if outages := [outage for cell in cells for outage in cell.outages]:
        longest = max(outages, key=lambda outage: outage.duration_ns)
        told.append(
            f"The longest outage of {name} lasted {duration_text(longest.duration_ns / 1e9)}, "
            f"from {clock_time(longest.started_unix_ns)} UTC ({longest.stream})."
        )
    yield from [" ".join(told)] if told else []


def _share(some: Sequence[object], every: Sequence[object]) -> str:
    return f" ({len(some):,} of {counted(len(every), 'case')})" if len(every) > 1 else ""


def _why_open(means: Sequence[Comparison], cells: Sequence[Cell]) -> str:
    labels = {label for found in means for label in found.labels}
    if "busy" in labels:
        return "the machine was busy"
    if any(cell.loss_percent > HEAVY_LOSS_PERCENT for cell in cells):
        return "too many frames were lost"
    return "there are too few rounds" if "descriptive" in labels else "the rounds vary too much"


def _bought(summary: Summary, name: str) -> Iterator[str]:
    own = [found for found in summary.comparisons if found.candidate == name]
    if not (means := [found for found in own if found.metric == "latency_mean"]):
        return
    reference, told = means[0].reference, []
    cut, raised, open_ = ([it for it in means if it.verdict == word] for word in ("better", "worse", "inconclusive"))
    if cut:
        percents = span([100 - 100 * it.ratio for it in cut], "{:.0f}".format, "–")
        told.append(f"Against {reference}, {name} cut mean latency by {percents} %{_share(cut, means)}.")
    if raised:
        factors = span([it.ratio for it in raised], ratio)
        told.append(f"Against {reference}, {name} raised mean latency {factors} times{_share(raised, means)}.")
    cells = [cell for cell in summary.cells if cell.profile in (name, reference)]
    if open_:
        told.append(
            f"The mean latency of {name} was {span([it.ratio for it in open_], ratio)} times that of {reference}"
            f"{_share(open_, means)}, which decides nothing: {_why_open(open_, cells)}."
        )
    told += _worse(summary, name)
    if not any("busy" in it.labels for it in means):
        told += _worst_frame(cells, name, reference)
    yield " ".join(told)


def _worse(summary: Summary, name: str) -> Iterator[str]:
    every: list[Comparison | ShareComparison] = [*summary.comparisons, *summary.every_share_comparison]
    own = [it for it in every if it.candidate == name and it.metric != "latency_mean"]
    worse = by_prominence(it.metric for it in own if it.verdict == "worse")
    kinds = []
    for metric in ([it for it in worse if it in HEADLINES] or worse)[:_FIGURES_TOLD]:
        cases = [it for it in own if it.metric == metric]
        kinds.append(compared_text(metric) + _share([it for it in cases if it.verdict == "worse"], cases))
    if kinds:
        more = [counted(len(worse) - len(kinds), "other figure")] * (len(worse) > len(kinds))
        yield f"It is worse in {listed([*kinds, *more])}."


def _worst_frame(cells: Sequence[Cell], name: str, reference: str) -> Iterator[str]:
    """A better mean must not hide a worse tail, and a lost frame is later than any."""
    own, theirs = (
        max((cell.latency_us.max for cell in cells if cell.profile == profile and cell.latency_us), default=0)
        for profile in (name, reference)
    )
    both, mine = f"{delay_text(own)} against {delay_text(theirs)}", [cell for cell in cells if cell.profile == name]
    aside_us = max(cell.discarded.latency_max_us or 0 for cell in mine)
    if own > theirs:
        yield f"Its worst frame was later: {both}."
    elif aside_us > theirs:
        yield f"Its worst frame took {both}, but {delay_text(aside_us)} in an attempt that was set aside."
    elif own < theirs and not any(cell.lost_in_all for cell in mine):
        yield f"Its worst frame was earlier: {both}."


def _ablation(summary: Summary) -> Iterator[str]:
    clear = [it for it in summary.knob_effects if it.verdict == "worse" and it.applied]
    if most := max(clear, key=lambda it: it.ratio, default=None):
        yield (
            f"The knob that bought most was {most.knob}: without it, the mean latency of {most.reference} was "
            f"{ratio(most.ratio)} times as high ({place_text(most)})."
        )
    elif summary.knob_effects:
        yield f"No knob clearly lowered the mean latency of {summary.knob_effects[0].reference}."


def sensitivity(summary: Summary) -> Iterator[str]:
    factors = [
        f"{span(found, ratio)} in {name}"
        for metric, name in (("latency_mean", "mean latency"), ("latency_max", "a typical round's maximum"))
        if (found := [it.detectable for it in summary.comparisons if it.metric == metric and it.detectable])
    ]
    if factors:
        yield f"Four times in five, this run would detect a factor of {', and of '.join(factors)}."
    if control := summary.control:
        yield (
            f"The A/A control gave a verdict in {control.false_verdicts:,} of "
            f"{counted(control.comparisons, 'comparison')}; chance gives one in twenty."
        )
