"""The commands that read stored runs. Each loads SciPy and Matplotlib itself, so that no other waits for them."""

import enum
from pathlib import Path
from typing import Annotated, TextIO

import typer

from vcpe.cli import job_summary, views
from vcpe.cli.options import AsJson, RunFolder, Strict
from vcpe.cli.views import out
from vcpe.history import folder as history
from vcpe.resources import find_campaign
from vcpe.store.folder import Run, load_run
from vcpe.wan.reporting import report_of

RunsFolder = Annotated[Path, typer.Argument(metavar="RUNS_DIR", help="A folder of runs, such as the nightly history.")]


class ExportFormat(enum.StrEnum):
    CSV = "csv"
    OPENMETRICS = "openmetrics"


def write_report(stored: Run, folder: Path | None, require_complete: bool, strict: bool) -> None:
    """With no folder it only tells the verdict."""
    from vcpe.cli import result_views
    from vcpe.report import build

    found = report_of(stored)
    if folder:
        build.write_files(found, folder)
    result_views.print_report(out, found)
    if folder:
        out.print(f"\nReport: {build.page_path(folder)}")
    title = ": ".join(filter(None, [found.summary.campaign, found.summary.label]))
    job_summary.add(title, (line.text for line in found.first_screen))
    job_summary.add("Read this first", found.summary.caveats)
    build.require_sound(stored, found.summary, require_complete, strict)


@job_summary.telling_failure()
def report(
    folder: RunFolder,
    gates: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Judge by this file's or shipped campaign's gates. The run stays as it is."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="DIR", help="Write the reports there, and not in RUN_DIR.")
    ] = None,
    strict: Strict = False,
) -> None:
    """Rebuild a run's summary and reports from its trials, and judge its gates."""
    stored = load_run(folder)
    if gates is not None:
        stored = stored.judged_by(find_campaign(gates))
    if output:
        from vcpe.report.build import require_free

        require_free(output, stored)
    write_report(stored, output or (None if gates else folder), require_complete=False, strict=strict)


def compare(
    earlier: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="The earlier run.")],
    later: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="The later run.")],
    as_json: AsJson = False,
) -> None:
    """Compare two runs cell by cell, and say what differed around them."""
    runs = load_run(earlier), load_run(later)
    from vcpe.analysis.two_runs import compare_runs
    from vcpe.cli import result_views

    found = compare_runs(*runs)
    for run in (run for run in runs if run.damaged):
        views.err.print(f"{run.path}: damaged, and so left out: {', '.join(run.damaged)}.")
    if as_json:
        print(found.model_dump_json(indent=1))
    else:
        result_views.print_comparison(out, found)


def trend(folder: RunsFolder, as_json: AsJson = False) -> None:
    """Find the nights on which a figure changed, and write trend.html into the folder."""
    from vcpe.cli import result_views
    from vcpe.report import trend_page, trend_tables

    found, page = trend_page.write_trend(folder)
    if as_json:
        _data_output().writelines(trend_page.trend_json(found))
    else:
        result_views.print_trend(out, found.findings)
        out.print(f"\nTrend: {page}")
    job_summary.add("Trend", (line.text for line in trend_tables.headlines(found.findings)))


def _data_output() -> TextIO:
    """In any locale, a name must arrive whole."""
    return typer.get_text_stream("stdout", encoding="utf-8", errors="backslashreplace")


def export(
    folder: RunsFolder,
    kind: Annotated[
        ExportFormat, typer.Option("--format", metavar="FORMAT", case_sensitive=False, help="Print csv or openmetrics.")
    ] = ExportFormat.CSV,
) -> None:
    """Print every figure of every run in a folder, one to a row."""
    from vcpe.report import tidy

    found, unreadable = tidy.read_export(folder)
    for line in unreadable:
        views.err.print(f"Left out: {line}")
    (tidy.write_csv if kind == ExportFormat.CSV else tidy.write_openmetrics)(found, _data_output())


def accept(folder: RunFolder) -> None:
    """Make a run of the nightly history the one that later nights are held against."""
    stored, night = load_run(folder), history.find_night(folder)
    from vcpe.history.acceptance import require_acceptable

    require_acceptable(stored, night.parent)
    history.accept(night)
    out.print(f"Later nights in {night.parent} are held against {night.name}.")
