"""What the commands print of a run, of a search, of two runs, and of a trend."""

from typing import TYPE_CHECKING

from rich.console import Console

from vcpe.analysis.two_runs import RunComparison
from vcpe.cli.views import print_table
from vcpe.history.findings import Findings
from vcpe.report import checks, details, explanations, sweeps, tables, trend_tables, verdicts
from vcpe.report.contents import Report

if TYPE_CHECKING:
    from vcpe.tune.outputs import Told

_ROWS_SHOWN = 20
_STYLES = {"met": "bold green", "missed": "bold red", "open": "bold yellow", "plain": "bold"}


def _print(console: Console, table: tables.Table, note: str = "", most: int | None = None) -> None:
    if table.rows:
        console.print()
        print_table(console, table.headers, table.rows[:most], table.numeric)
        if more := len(table.rows) - len(table.rows[:most]):
            note = f"{note} The page lists {more:,} more.".strip()
        if note:
            console.print(f"\n{note}", style="dim")


def print_report(console: Console, report: Report) -> None:
    run, summary = report.run, report.summary
    for table, note in report.overview:
        _print(console, table, note)
    _print(console, sweeps.table(summary.sweeps), most=_ROWS_SHOWN)
    _print(console, details.searches(summary), "Frames a second each way.")
    _print(console, explanations.knob_effects(summary))
    _print(console, report.losses)
    _print(console, details.outages(summary), "Outages: spans in which a stream lost every frame.", _ROWS_SHOWN)
    _print(console, details.lossy_intervals(run), "Intervals that lost frames.", _ROWS_SHOWN)
    console.print()
    for caveat in summary.caveats:
        console.print(f"- {caveat}")
    for line in verdicts.sensitivity(summary):
        console.print(line)
    console.print()
    # Last, where a terminal is read from.
    for text, tone in report.first_screen:
        console.print(text, style=_STYLES[tone])
    if summary.gates:
        console.print(f"Gate checks: {checks.counts_text(summary.gates)}.")


def print_search(console: Console, told: "Told") -> None:
    _print(console, told.table, most=_ROWS_SHOWN)
    console.print()
    for caveat in told.caveats:
        console.print(f"- {caveat}")
    console.print()
    for text, tone in told.lines:
        console.print(text, style=_STYLES[tone])
    console.print("\n".join(["", *told.files]))


def print_comparison(console: Console, found: RunComparison) -> None:
    console.print(f"{found.later} ÷ {found.earlier}", style="bold")
    method = "Each interval holds the noise within the two runs, and not the drift between them."
    _print(console, tables.comparisons(tables.headlines(found.comparisons)), f"{method} --json has every figure.")
    _print(console, tables.share_comparisons(found.share_comparisons))
    for cell, (before, after) in found.lost.items():
        console.print(f"{cell}: lost {before:,} frames in the earlier run, and {after:,} in the later.")
    if found.unmatched:
        console.print(f"In one run only: {', '.join(found.unmatched)}.")
    _print(console, tables.differences(found.differences))
    if not found.differences:
        console.print("\nTheir campaigns, hardware, versions and settings are the same.")


def print_trend(console: Console, found: Findings) -> None:
    for table in (trend_tables.changes, trend_tables.splits, trend_tables.split_steps, trend_tables.troubles):
        _print(console, table(found), most=_ROWS_SHOWN)
    console.print()
    for text, tone in trend_tables.headlines(found):
        console.print(text, style=_STYLES[tone])
    for line in found.unreadable:
        console.print(f"Left out: {line}")
