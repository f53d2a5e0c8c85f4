"""The report's tables as plain text, for the terminal, HTML and Markdown to lay out."""

from collections.abc import Sequence
from dataclasses import dataclass

from vcpe.analysis.comparisons import Comparison
from vcpe.analysis.environment import Difference
from vcpe.analysis.summary import Summary
from vcpe.report.wording import MISSING, case, figure, interval, ratio, significant, verdict
from vcpe.store.folder import Run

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
                f"{cell.lost:,}" if cell.valid_trials else MISSING,
                *((ratio(mean.ratio), interval(mean), verdict(mean)) if mean else ("", "", "")),
            )
        )
    return Table((*CELL, "Mean", "p99", "Max", "Jitter", "Lost", "Ratio", "95 %", "Verdict"), rows, range(3, 10))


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


def comparisons(every: Sequence[Comparison]) -> Table:
    rows = [
        (
            *(found.topology, case(found), found.candidate, found.metric.replace("_", " ")),
            *(str(found.rounds), ratio(found.ratio), interval(found)),
            *(ratio(found.detectable) if found.detectable else MISSING, verdict(found)),
        )
        for found in every
    ]
    headers = ("Topology", "Frame", "Candidate", "Metric", "Rounds", "Ratio", "95 %", "Detectable", "Verdict")
    return Table(headers, rows, range(4, 8))


def loss_comparisons(summary: Summary) -> Table:
    """Only where the two sides differ."""
    rows = [
        (
            *(found.topology, case(found), found.candidate, significant(found.difference, 2)),
            MISSING if found.low is None else f"{found.low:.2g} to {found.high:.2g}",
            found.verdict,
        )
        for found in summary.loss_comparisons
        if found.difference
    ]
    return Table(("Topology", "Frame", "Candidate", "Points of loss", "95 %", "Verdict"), rows, range(3, 5))


def invalid_attempts(run: Run) -> Table:
    rows = []
    for trial in run.trials:
        if not trial.valid:
            rows.append(
                (
                    *(f"{trial.id}-{trial.attempt}", trial.topology, case(trial), trial.profile),
                    significant(trial.max_ns / 1000) if trial.max_ns else MISSING,
                    "; ".join(trial.invalid_reasons),
                )
            )
    return Table(("Attempt", "Topology", "Frame", "Profile", "Max µs", "Reason"), rows, range(4, 5))


def differences(found: Sequence[Difference]) -> Table:
    rows = [(it.kind, it.name, it.before or MISSING, it.after or MISSING) for it in found]
    return Table(("Kind", "What", "Before", "After"), rows)
