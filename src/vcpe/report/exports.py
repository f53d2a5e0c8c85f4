"""results.csv and junit.xml."""

import csv
import io
from collections import Counter
from xml.etree import ElementTree

from vcpe.analysis.answers import Check
from vcpe.analysis.cells import FIGURES, Discarded, Variation
from vcpe.analysis.summary import Summary, planned_cells
from vcpe.analysis.voice import Voice
from vcpe.campaign.campaign import Campaign
from vcpe.campaign.plan import Key
from vcpe.report.checks import check_text, state_text
from vcpe.report.wording import case

_PLAIN_COLUMNS = (
    *("profile", "topology", "frame", "datapath", "runtime", "router", "valid_trials", "invalid_trials"),
    *("sent", "received", "lost", "duplicates", "reordered"),
)
_LAST_COLUMNS = ("lost_in_all", "loss_percent", "other_load_percent", "busy_trials")
_FACTORS = ("neighbour", "load", "sampling")
# A column's header, by a cell's field and a field of that.
_FIGURE_COLUMNS = {
    **{(f"{kind}_us", name): f"{kind}_{name}_us" for kind in ("latency", "jitter") for name in FIGURES},
    **{("variation_us", name): f"{name}_us" for name in Variation.model_fields},
    **{("voice", name): f"voice_{name}" for name in Voice.model_fields},
}


def _spreadsheet_text(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@")) else value


def results_csv(summary: Summary) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    factors = dict.fromkeys([*_FACTORS, *(factor for cell in summary.cells for factor in cell.factors)])
    discarded = [f"discarded_{name}" for name in Discarded.model_fields]
    writer.writerow([*_PLAIN_COLUMNS, *_FIGURE_COLUMNS.values(), *factors, *_LAST_COLUMNS, *discarded])
    for cell in summary.cells:
        writer.writerow(
            [
                *(_spreadsheet_text(getattr(cell, column)) for column in _PLAIN_COLUMNS),
                *(getattr(getattr(cell, field), name, "") for field, name in _FIGURE_COLUMNS),
                *(_spreadsheet_text(cell.factors.get(factor, "")) for factor in factors),
                *(getattr(cell, column) for column in _LAST_COLUMNS),
                *(value for _, value in cell.discarded),
            ]
        )
    return out.getvalue()


def unmeasured_cells(campaign: Campaign, summary: Summary) -> list[Key]:
    """The planned ones that have no valid trial, or a stream of which no frame was timed."""
    measured = {it.key for it in summary.cells if it.valid_trials and all(each.latency_us for each in it.streams)}
    measured |= {(cell.topology, case(cell), cell.profile) for cell in summary.searches}
    return [cell for cell in planned_cells(campaign) if cell not in measured]


def _tag(check: Check) -> str | None:
    if check.state == "failed" or check.points_to_failure:
        return "failure"
    return None if check.state == "passed" else "skipped"


def _add_gates(root: ElementTree.Element, summary: Summary) -> None:
    tags = Counter(map(_tag, summary.gates))
    counts = {"tests": str(tags.total()), "failures": str(tags["failure"]), "skipped": str(tags["skipped"])}
    suite = ElementTree.SubElement(root, "testsuite", counts, name=f"{summary.campaign}: gates")
    for check in summary.gates:
        name = f"gate {check.gate}: {check.profile} {check.metric} {check.kind}"
        test = ElementTree.SubElement(suite, "testcase", classname=f"{check.topology}.{case(check)}", name=name)
        if tag := _tag(check):
            lead = f"{state_text(check)}: " * (check.state == "undecided")
            ElementTree.SubElement(test, tag, message=lead + check_text(check))


def junit_xml(campaign: Campaign, summary: Summary) -> str:
    """A test for each planned cell, which fails when the cell has no valid trial, and one for each gate's check."""
    planned, unmeasured = planned_cells(campaign), set(unmeasured_cells(campaign, summary))
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name=campaign.name, tests=str(len(planned)), failures=str(len(unmeasured))
    )
    for topology, frame, profile in planned:
        test = ElementTree.SubElement(suite, "testcase", classname=f"{topology}.{frame}", name=profile)
        if (topology, frame, profile) in unmeasured:
            ElementTree.SubElement(test, "failure", message="no valid trial in which frames arrived")
    if summary.gates:
        _add_gates(root, summary)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"
