"""The report's tables as plain text, for the terminal, HTML and Markdown to lay out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from vcpe.analysis.cells import FIGURES, Cell
from vcpe.analysis.comparisons import Comparison, ShareComparison, Subject
from vcpe.analysis.environment import Difference
from vcpe.analysis.summary import Summary
from vcpe.records.run import TrialRecord
from vcpe.report.wording import MISSING, case, compared_text, delay_text, figures, ratio, ratio_columns
from vcpe.spec.metrics import HEADLINES, METRICS, SHARES
from vcpe.spec.plan import Place
from vcpe.store.folder import Run
from vcpe.text import significant

CELL = ("Topology", "Frame", "Profile")


@dataclass(frozen=True)
class Table:
    headers: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    numeric: range = range(0)  # the columns to set flush right


NO_TABLE = Table((), ())


def where(it: Place | Subject | TrialRecord) -> tuple[str, str, str]:
    """The columns of CELL."""
    return it.topology, case(it), it.candidate if isinstance(it, Subject) else it.profile


def of_cells(cells: Iterable[Cell], headers: Sequence[str], columns: Callable[[Cell], Iterable[str]]) -> Table:
    rows = [(*where(cell), *columns(cell)) for cell in cells]
    return Table((*CELL, *headers), rows, range(len(CELL), len(CELL) + len(headers)))


def overview(summary: Summary) -> Table:
    means = {where(it): it for it in summary.comparisons if it.metric == "latency_mean"}

    def columns(cell: Cell) -> Iterator[str]:
        yield from figures(cell.latency_us, "mean", "p99", "max") + figures(cell.jitter_us, "mean")
        yield f"{cell.lost_in_all:,}"
        yield from ratio_columns(mean) if (mean := means.get(cell.key)) else ("", "", "")

    headers = ("Mean", "p99", "Max", "Jitter", "Lost in all", "Ratio", "95 %", "Verdict")
    return replace(of_cells(summary.cells, headers, columns), numeric=range(3, 10))


def latency(summary: Summary) -> Table:
    headers = [name.replace("_", ".") for name in FIGURES]
    return of_cells(summary.cells, headers, lambda cell: figures(cell.latency_us, *FIGURES))


def jitter_and_loss(summary: Summary) -> Table:
    def columns(cell: Cell) -> list[str]:
        counts = (cell.sent, cell.lost, cell.reordered, cell.duplicates, cell.valid_trials, cell.invalid_trials)
        return figures(cell.jitter_us, "mean", "p99", "max") + [f"{count:,}" for count in counts]

    headers = ("Jitter mean", "p99", "max", "Sent", "Lost", "Reordered", "Duplicates", "Valid", "Invalid")
    return of_cells(summary.cells, headers, columns)


def stream_losses(summary: Summary) -> Table:
    """Only the cells that lost frames, or set some aside."""
    rows = [
        (
            *(*where(cell), it.title),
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
    def columns(cell: Cell) -> list[str]:
        return [it.number(cell.figures[it.name]) if it.name in cell.figures else MISSING for it in SHARES]

    return of_cells(summary.cells, [f"{it.title.capitalize()}, %" for it in SHARES], columns)


def from_due(summary: Summary) -> Table:
    def columns(cell: Cell) -> Iterator[str]:
        yield from figures(cell.due_latency_us, "mean", "p50", "p99", "p99_9", "max")
        yield MISSING if cell.other_load_percent is None else f"{cell.other_load_percent:.1f} %"

    headers = ("From due: mean", "p50", "p99", "p99.9", "max", "Other load")
    return of_cells((cell for cell in summary.cells if cell.due_latency_us), headers, columns)


def headlines(every: Sequence[Comparison], wanted: bool = True) -> list[Comparison]:
    return [found for found in every if (found.metric in HEADLINES) == wanted]


def comparisons(every: Sequence[Comparison]) -> Table:
    rows = []
    for it in every:
        *sizes, verdict = ratio_columns(it)
        detectable = ratio(it.detectable) if it.detectable else MISSING
        rows.append((*where(it), compared_text(it.metric), str(it.rounds), *sizes, detectable, verdict))
    headers = ("Topology", "Frame", "Candidate", "Metric", "Rounds", "Ratio", "95 %", "Detectable", "Verdict")
    return Table(headers, rows, range(4, 8))


def share_comparisons(every: Sequence[ShareComparison]) -> Table:
    """Only where the two sides differ."""
    rows = [
        (
            *(*where(found), METRICS[found.metric].title, significant(found.difference, 2)),
            MISSING if found.low is None else f"{found.low:.2g} to {found.high:.2g}",
            found.verdict,
        )
        for found in every
        if found.difference
    ]
    return Table(("Topology", "Frame", "Candidate", "Metric", "Points more", "95 %", "Verdict"), rows, range(4, 6))


def invalid_attempts(run: Run) -> Table:
    rows = [
        (it.name, *where(it), significant(it.max_ns / 1000) if it.max_ns else MISSING, "; ".join(it.invalid_reasons))
        for it in run.trials
        if not it.valid
    ]
    return Table(("Attempt", *CELL, "Max µs", "Reason"), rows, range(4, 5))


def differences(found: Sequence[Difference]) -> Table:
    rows = [(it.kind, it.name, it.before or MISSING, it.after or MISSING) for it in found]
    return Table(("Kind", "What", "Before", "After"), rows)
