"""What a report says of each of a campaign's `streams`."""

from collections.abc import Iterator

from vcpe.analysis.groups import grouped
from vcpe.analysis.summary import STREAM, Summary
from vcpe.report.tables import CELL, NO_TABLE, Table, where
from vcpe.report.wording import MISSING, figures, ratio, span
from vcpe.spec.metrics import METRICS
from vcpe.text import counted, significant

_VERDICTS = {"better": "lower", "worse": "higher", "inconclusive": "not shown to differ"}


def table(summary: Summary) -> Table:
    if not summary.stream_rounds:
        return NO_TABLE
    rows = [
        (
            *(*where(cell), it.title, f"{it.rate_pps:,.0f}"),
            *figures(it.latency_us, "mean", "p99", "max"),
            *figures(it.jitter_us, "mean"),
            f"{significant(it.loss_percent)} %",
            METRICS["mos"].number(it.figures["mos"]) if it.is_call and "mos" in it.figures else MISSING,
        )
        for cell in summary.cells
        for it in cell.streams
    ]
    return Table((*CELL, "Stream", "pps", "Mean", "p99", "Max", "Jitter", "Loss", "MOS"), rows, range(4, 11))


def bought(summary: Summary, profile: str) -> Iterator[str]:
    every = [it for it in summary.stream_comparisons if it.candidate == profile]
    means = [it for it in every if it.metric == "latency_mean"]
    for name, own in grouped(means, lambda it: it.factors[STREAM]).items():
        told = [
            f"{words} ({span([it.ratio for it in found], ratio)} times)"
            + f" in {len(found):,} of {counted(len(own), 'case')}" * (len(found) < len(own))
            for verdict, words in _VERDICTS.items()
            if (found := [it for it in own if it.verdict == verdict])
        ]
        worse = {it.metric for it in every if (it.factors[STREAM], it.verdict) == (name, "worse")} - {"latency_mean"}
        also = f" It is worse in {counted(len(worse), 'other figure')}." * bool(worse)
        yield f"Against {own[0].reference}, the mean latency of {name} in {profile} was {', and '.join(told)}.{also}"
