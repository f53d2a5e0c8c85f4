"""The report's tables as plain text, for the terminal, HTML and Markdown to lay out."""

from collections.abc import Sequence
from dataclasses import dataclass

from vcpe.analysis.comparisons import Comparison, ShareComparison
from vcpe.analysis.environment import Difference
from vcpe.analysis.summary import Summary
from vcpe.report.wording import MISSING, case, compared_text, delay_text, figure, interval, ratio, verdict
from vcpe.spec.metrics import HEADLINES, METRICS, SHARES
from vcpe.store.folder import Run
from vcpe.text import significant

CELL = ("Topology", "Frame", "Profile")


@dataclass(frozen=True)
class Table:
    headers: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    numeric: range = range(0)  # the columns to set flush right


def overview(summary: Summary) -> Table:
    means = {
        (found.topology, case(found), found.candidate): found
        for found in summary.comparisons
        if found.metric == "latency_mean"
    }
    rows = []
    for cell in summary.cells:
        mean = means.get((cell.topology, case(cell), cell.profile))
        rows.append(
            (
                *(cell.topology, case(cell), cell.profile),
                *(figure(cell.latency_us, name) for name in ("mean", "p99", "max")),
                figure(cell.jitter_us, "mean"),
                f"{cell.lost_in_all:,}",
                *((ratio(mean.ratio), interval(mean), verdict(mean)) if mean else ("", "", "")),
            )
        )
    return Table((*CELL, "Mean", "p99", "Max", "Jitter", "Lost in all", "Ratio", "95 %", "Verdict"), rows, range(3, 10))


def latency(summary: Summary) -> Table:
    names = ("min", "mean", "p50", "p90", "p99", "p99_9", "p99_99", "max")
    rows = [
        (cell.topology, case(cell), cell.profile, *(figure(cell.latency_us, name) for name in names))
        for cell in summary.cells
    ]
    return Table((*CELL, *(name.replace("_", ".") for name in names)), rows, range(3, 11))


def jitter_and_loss(summary: Summary) -> Table:
    rows = [
        (
            *(cell.topology, case(cell), cell.profile),
            *(figure(cell.jitter_us, name) for name in ("mean", "p99", "max")),
            *(f"{count:,}" for count in (cell.sent, cell.lost, cell.reordered, cell.duplicates)),
            *(f"{count:,}" for count in (cell.valid_trials, cell.invalid_trials)),
        )
        for cell in summary.cells
    ]
    headers = ("Jitter mean", "p99", "max", "Sent", "Lost", "Reordered", "Duplicates", "Valid", "Invalid")
    return Table((*CELL, *headers), rows, range(3, 12))


def stream_losses(summary: Summary) -> Table:
    """Only the cells that lost frames, or set some aside."""
    rows = [
        (
            *(cell.topology, case(cell), cell.profile, it.label or it.direction),
            *(f"{count:,}" for count in (it.sent, it.lost, it.discarded.sent, it.discarded.lost)),
            delay_text(it.discarded.latency_max_us) if it.discarded.latency_max_us else MISSING,
            f"{significant(it.loss_percent)} %",
        )
        for cell in summary.cells
        if cell.lost or cell.discarded.attempts
        for it in cell.streams
    ]
    headers = ("Stream", "Sent", "Lost", "Set aside: sent", "lost", "maximum", "Loss")
    return Table((*CELL, *headers), rows, range(4, 10))


def shares(summary: Summary) -> Table:
    rows = [
        (
            *(cell.topology, case(cell), cell.profile),
            *(it.number(cell.figures[it.name]) if it.name in cell.figures else MISSING for it in SHARES),
        )
        for cell in summary.cells
    ]
    return Table((*CELL, *(f"{it.title.capitalize()}, %" for it in SHARES)), rows, range(3, 3 + len(SHARES)))


def from_due(summary: Summary) -> Table:
    rows = [
        (
            *(cell.topology, case(cell), cell.profile),
            *(figure(cell.due_latency_us, name) for name in ("mean", "p50", "p99", "p99_9", "max")),
            MISSING if cell.other_load_percent is None else f"{cell.other_load_percent:.1f} %",
        )
        for cell in summary.cells
        if cell.due_latency_us
    ]
    return Table((*CELL, "From due: mean", "p50", "p99", "p99.9", "max", "Other load"), rows, range(3, 9))


def headlines(every: Sequence[Comparison], wanted: bool = True) -> list[Comparison]:
    return [found for found in every if (found.metric in HEADLINES) == wanted]


def comparisons(every: Sequence[Comparison]) -> Table:
    rows = [
        (
            *(found.topology, case(found), found.candidate, compared_text(found.metric)),
            *(str(found.rounds), ratio(found.ratio), interval(found)),
            *(ratio(found.detectable) if found.detectable else MISSING, verdict(found)),
        )
        for found in every
    ]
    headers = ("Topology", "Frame", "Candidate", "Metric", "Rounds", "Ratio", "95 %", "Detectable", "Verdict")
    return Table(headers, rows, range(4, 8))


def share_comparisons(every: Sequence[ShareComparison]) -> Table:
    """Only where the two sides differ."""
    rows = [
        (
            *(found.topology, case(found), found.candidate, METRICS[found.metric].title),
            significant(found.difference, 2),
            MISSING if found.low is None else f"{found.low:.2g} to {found.high:.2g}",
            found.verdict,
        )
        for found in every
        if found.difference
    ]
    return Table(("Topology", "Frame", "Candidate", "Metric", "Points more", "95 %", "Verdict"), rows, range(4, 6))


def invalid_attempts(run: Run) -> Table:
    rows = []
    for trial in run.trials:
        if not trial.valid:
            rows.append(
                (
                    *(trial.name, trial.topology, case(trial), trial.profile),
                    significant(trial.max_ns / 1000) if trial.max_ns else MISSING,
                    "; ".join(trial.invalid_reasons),
                )
            )
    return Table(("Attempt", "Topology", "Frame", "Profile", "Max µs", "Reason"), rows, range(4, 5))


def differences(found: Sequence[Difference]) -> Table:
    rows = [(it.kind, it.name, it.before or MISSING, it.after or MISSING) for it in found]
    return Table(("Kind", "What", "Before", "After"), rows)
