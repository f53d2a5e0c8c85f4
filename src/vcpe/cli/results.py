"""The commands that read stored runs. Each loads SciPy and Matplotlib itself, so that no other waits for them."""

from pathlib import Path
from typing import Annotated

import typer

from vcpe.cli import views
from vcpe.cli.options import AsJson, RunFolder, Strict
from vcpe.cli.views import out
from vcpe.history import folder as history
from vcpe.store.folder import load_run


def write_report(folder: Path, require_complete: bool, strict: bool) -> None:
    stored = load_run(folder)
    from vcpe.cli import result_views
    from vcpe.report import build

    summary = build.write_reports(stored)
    result_views.print_summary(out, stored, summary)
    out.print(f"\nReport: {build.page_path(stored)}")
    build.require_sound(stored, summary, require_complete, strict)


def report(folder: RunFolder, strict: Strict = False) -> None:
    """Rebuild a run's summary and reports from its trials, and judge its gates."""
    write_report(folder, require_complete=False, strict=strict)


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


def trend(
    folder: Annotated[Path, typer.Argument(metavar="RUNS_DIR", help="A folder of runs, such as the nightly history.")],
    as_json: AsJson = False,
) -> None:
    """Find the nights on which a figure changed, and write trend.html into the folder."""
    from vcpe.cli import result_views
    from vcpe.report.trend_page import write_trend

    found, page = write_trend(folder)
    if as_json:
        print(found.model_dump_json(indent=1))
    else:
        result_views.print_trend(out, found)
        out.print(f"\nTrend: {page}")


def accept(folder: RunFolder) -> None:
    """Make a run of the nightly history the one that later nights are held against."""
    stored, night = load_run(folder), history.find_night(folder)
    from vcpe.analysis.two_runs import as_accepted

    as_accepted(stored)
    history.accept(night)
    out.print(f"Later nights in {night.parent} are held against {night.name}.")
