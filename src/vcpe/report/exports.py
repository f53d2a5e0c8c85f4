"""results.csv and junit.xml."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterable
from xml.etree import ElementTree

from vcpe.analysis.answers import Check
from vcpe.analysis.cells import FIGURES, Cell, Discarded, Variation
from vcpe.analysis.summary import Summary, planned_cells
from vcpe.analysis.voice import Voice
from vcpe.report.checks import check_text, state_text
from vcpe.report.wording import case
from vcpe.spec.campaign import Campaign
from vcpe.spec.metrics import of_unit
from vcpe.spec.plan import Key
from vcpe.store.folder import Run

_PLAIN_COLUMNS = (
    *("profile", "topology", "frame", "datapath", "runtime", "router", "valid_trials", "invalid_trials"),
    *("sent", "received", "lost", "duplicates", "reordered"),
)
_LAST_COLUMNS = ("lost_in_all", "loss_percent", "other_load_percent", "busy_trials")
FACTORS = ("neighbour", "load", "sampling")  # always have a column; any other gets one where a cell has it
# A column's header, by a cell's field and a field of that.
_FIGURE_COLUMNS = {
    **{(f"{kind}_us", name): f"{kind}_{name}_us" for kind in ("latency", "jitter") for name in FIGURES},
    **{("variation_us", name): f"{name}_us" for name in Variation.model_fields},
    **{("voice", name): f"voice_{name}" for name in Voice.model_fields},
}
# For the metrics that have none of those.
_METRIC_COLUMNS = {
    it.name: header
    for it in of_unit("us", "percent", "pps")
    if (header := f"{it.name}_{it.unit}") not in (*_FIGURE_COLUMNS.values(), *_LAST_COLUMNS)
}
_BEFORE_FACTORS = (*_PLAIN_COLUMNS, *_FIGURE_COLUMNS.values())
_AFTER_FACTORS = (
    *(*_LAST_COLUMNS, *(f"discarded_{name}" for name in Discarded.model_fields), *_METRIC_COLUMNS.values()),
    *("run", "started", "label", "rate_pps", "downstream_rate_pps", "cpus", "watts"),
)
_TAKEN = (*_BEFORE_FACTORS, *_AFTER_FACTORS)


def spreadsheet_text(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def _row(run: Run, summary: Summary, cell: Cell, factors: Iterable[str]) -> dict[str, object]:
    search = cell.model_copy(update={"factors": {name: it for name, it in cell.factors.items() if name != "load"}})
    figures = next((it.figures for it in summary.searches if it.key == search.key), {}) | cell.figures
    # A WAN's streams are one flow at each of its receivers.
    flows = {(it.name, it.direction): it.rate_pps for it in cell.streams}
    rates = {way: sum(pps for (_, its), pps in flows.items() if its == way) for _, way in flows}
    return {
        **{column: getattr(cell, column) for column in _PLAIN_COLUMNS},
        **{header: getattr(getattr(cell, field), name, "") for (field, name), header in _FIGURE_COLUMNS.items()},
        **{factor_column(factor, _TAKEN): cell.factors.get(factor, "") for factor in factors},
        **{column: getattr(cell, column) for column in _LAST_COLUMNS},
        **{f"discarded_{name}": value for name, value in cell.discarded},
        **{header: figures.get(name) for name, header in _METRIC_COLUMNS.items()},
        **{"run": run.name, "started": summary.started.isoformat(), "label": summary.label},
        **{"rate_pps": rates.get("upstream"), "downstream_rate_pps": rates.get("downstream")},
        **{name: getattr(cell.usage, name, None) for name in ("cpus", "watts")},
    }


def factor_column(factor: str, taken: Collection[str]) -> str:
    """A WAN's factor may have any name."""
    return f"factor {factor}" if factor in taken else factor


def results_csv(run: Run, summary: Summary) -> str:
    out = io.StringIO()
    factors = dict.fromkeys([*FACTORS, *(factor for cell in summary.cells for factor in cell.factors)])
    headers = [*_BEFORE_FACTORS, *(factor_column(it, _TAKEN) for it in factors), *_AFTER_FACTORS]
    rows = [_row(run, summary, cell, factors) for cell in summary.cells]
    writer = csv.writer(out)
    writer.writerow(map(spreadsheet_text, headers))
    writer.writerows([spreadsheet_text(row[header]) for header in headers] for row in rows)
    return out.getvalue()


def unmeasured_cells(campaign: Campaign, summary: Summary) -> list[Key]:
    """The planned ones that have no valid trial, or a stream of which no frame was timed."""
    measured = {it.key for it in summary.cells if it.valid_trials and all(each.latency_us for each in it.streams)}
    measured |= {cell.key for cell in summary.searches}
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
    counts = {"name": campaign.name, "tests": str(len(planned)), "failures": str(len(unmeasured))}
    suite = ElementTree.SubElement(root, "testsuite", counts)
    for topology, frame, profile in planned:
        test = ElementTree.SubElement(suite, "testcase", classname=f"{topology}.{frame}", name=profile)
        if (topology, frame, profile) in unmeasured:
            ElementTree.SubElement(test, "failure", message="no valid trial in which frames arrived")
    if summary.gates:
        _add_gates(root, summary)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"
