"""Writing every derived file of a run folder."""

from pathlib import Path

from vcpe.analysis.summary import Summary, summarise
from vcpe.errors import GateError, LabError
from vcpe.report import exports, pages
from vcpe.report.verdicts import check_text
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


def require_every_cell(run: Run, summary: Summary) -> None:
    """A campaign that ran to its end and has nothing to show for a cell has failed."""
    if missing := exports.unmeasured_cells(run.record.campaign, summary):
        raise LabError(
            f"{page_path(run)}: no valid trial for {', '.join('/'.join(cell) for cell in missing)}. "
            "The report gives each attempt's reason. If the tester skipped slots, lower the rate or quiet the machine."
        )


def require_gates(summary: Summary) -> None:
    if failed := summary.failed_checks:
        more = [f"The report lists {len(failed) - _FAILURES_SHOWN:,} more."] * (len(failed) > _FAILURES_SHOWN)
        raise GateError("\n".join([*(f"Failed {check_text(check)}" for check in failed[:_FAILURES_SHOWN]), *more]))
