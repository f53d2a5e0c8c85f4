"""Writing every derived file of a run folder."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from vcpe.analysis.answers import Check
from vcpe.analysis.summary import Summary
from vcpe.errors import GateError, InputError, LabError, UndecidedError
from vcpe.report import exports, pages, timelines
from vcpe.report.checks import check_text
from vcpe.report.contents import Report
from vcpe.store.files import require_writable, write_atomically
from vcpe.store.folder import DERIVED, Run
from vcpe.text import listed

_FAILURES_SHOWN = 20


def page_path(folder: Path) -> Path:
    return folder.absolute() / "report.html"


def require_free(folder: Path, run: Run) -> None:
    """For reports that go elsewhere than into their run. Earlier ones there are replaced."""
    require_writable(folder)
    if folder.resolve().is_relative_to(run.path.resolve()) or (folder / "run.json").exists():
        raise InputError(f"{folder}: is in a run folder, whose own reports must stay. Choose another folder.")
    summary = folder / "summary.json"
    is_ours = summary.is_file() and re.match(rb'\{\s*"format": \d+,\s*"campaign":', summary.read_bytes())
    if not is_ours and (taken := [name for name in DERIVED if os.path.lexists(folder / name)]):
        raise InputError(f"{folder}: has {listed(taken)}, which vcpe did not write. Choose another folder.")


def write_files(report: Report, folder: Path) -> None:
    run, summary = report.run, report.summary
    write_atomically(folder / "summary.json", summary.model_dump_json(indent=1) + "\n")
    write_atomically(folder / "results.csv", exports.results_csv(run, summary))
    write_atomically(folder / "junit.xml", exports.junit_xml(run.record.campaign, summary))
    if report.explained:
        write_atomically(folder / "trace.json", timelines.perfetto_json(report.explained))
    write_atomically(folder / "report.md", pages.page("md", report))
    write_atomically(page_path(folder), pages.html_page(report))


def require_sound(run: Run, summary: Summary, complete: bool, strict: bool) -> None:
    """A device that failed comes first, then a testbed that did, then what is undecided."""
    if failed := summary.failed_checks:
        raise GateError(_told("Failed", failed))
    if complete and (missing := exports.unmeasured_cells(run.record.campaign, summary)):
        raise LabError(
            f"{page_path(run.path)}: no valid trial in which frames arrived for {', '.join(map('/'.join, missing))}. "
            "The report gives each attempt's reason. If the tester skipped slots, lower the rate or quiet the machine."
        )
    if run.record.campaign.gates and not summary.gates:
        raise UndecidedError(f"{run.path}: its gates cover no cell. Restore run.json from a copy.")
    undecided = [it for it in summary.gates if it.state == "undecided" and (strict or it.points_to_failure)]
    if undecided:
        raise UndecidedError(_told("Undecided", undecided))


def _told(word: str, checks: Sequence[Check]) -> str:
    more = [f"The report lists {len(checks) - _FAILURES_SHOWN:,} more."] * (len(checks) > _FAILURES_SHOWN)
    return "\n".join([*(f"{word} {check_text(check)}" for check in checks[:_FAILURES_SHOWN]), *more])
