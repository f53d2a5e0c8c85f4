"""Writing every derived file of a run folder."""

from collections.abc import Sequence
from pathlib import Path

from vcpe.analysis.answers import Check
from vcpe.analysis.summary import Summary, summarise
from vcpe.errors import GateError, LabError, UndecidedError
from vcpe.report import exports, pages
from vcpe.report.checks import check_text
from vcpe.store.files import write_atomically
from vcpe.store.folder import Run

_FAILURES_SHOWN = 20


def page_path(run: Run) -> Path:
    return run.path.absolute() / "report.html"


def write_reports(run: Run) -> Summary:
    summary = summarise(run)
    write_atomically(run.path / "summary.json", summary.model_dump_json(indent=1) + "\n")
    write_atomically(run.path / "results.csv", exports.results_csv(summary))
    write_atomically(run.path / "junit.xml", exports.junit_xml(run.record.campaign, summary))
    write_atomically(run.path / "report.md", pages.markdown_page(run, summary))
    write_atomically(page_path(run), pages.html_page(run, summary))
    return summary


def require_sound(run: Run, summary: Summary, complete: bool, strict: bool) -> None:
    """A device that failed comes first, then a testbed that did, then what is undecided."""
    if failed := summary.failed_checks:
        raise GateError(_told("Failed", failed))
    if complete and (missing := exports.unmeasured_cells(run.record.campaign, summary)):
        raise LabError(
            f"{page_path(run)}: no valid trial in which frames arrived for {', '.join(map('/'.join, missing))}. "
            "The report gives each attempt's reason. If the tester skipped slots, lower the rate or quiet the machine."
        )
    undecided = [it for it in summary.gates if it.state == "undecided" and (strict or it.points_to_failure)]
    if undecided:
        raise UndecidedError(_told("Undecided", undecided))


def _told(word: str, checks: Sequence[Check]) -> str:
    more = [f"The report lists {len(checks) - _FAILURES_SHOWN:,} more."] * (len(checks) > _FAILURES_SHOWN)
    return "\n".join([*(f"{word} {check_text(check)}" for check in checks[:_FAILURES_SHOWN]), *more])
