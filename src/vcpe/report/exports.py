"""results.csv and junit.xml."""

import csv
import io
import itertools
from xml.etree import ElementTree

from vcpe.analysis.cells import Cell, Statistics
from vcpe.analysis.summary import Summary
from vcpe.campaign.campaign import Campaign

_FIGURES = [name for name in Statistics.model_fields if name != "thin"]
_QUANTITIES = ("latency", "jitter")
_PLAIN_COLUMNS = [name for name in Cell.model_fields if name not in ("factors", "latency_us", "jitter_us")]


def _spreadsheet_text(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@")) else value


def results_csv(summary: Summary) -> str:
    out = io.StringIO()
    writer = csv.writer(out)
    figures = list(itertools.product(_QUANTITIES, _FIGURES))
    writer.writerow([*_PLAIN_COLUMNS, *(f"{quantity}_{name}_us" for quantity, name in figures)])
    for cell in summary.cells:
        writer.writerow(
            [
                *(_spreadsheet_text(getattr(cell, column)) for column in _PLAIN_COLUMNS),
                *(getattr(getattr(cell, f"{quantity}_us"), name, "") for quantity, name in figures),
            ]
        )
    return out.getvalue()


def unmeasured_cells(campaign: Campaign, summary: Summary) -> list[tuple[str, str, str]]:
    """Topology, frame and profile of each planned cell that has no valid trial."""
    measured = {(cell.topology, cell.frame, cell.profile) for cell in summary.cells if cell.valid_trials}
    return [cell for cell in _planned_cells(campaign) if cell not in measured]


def _planned_cells(campaign: Campaign) -> list[tuple[str, str, str]]:
    return [
        (topology.name, frame.name, profile.name)
        for topology, frame, profile in itertools.product(campaign.topologies, campaign.frames, campaign.profiles)
    ]


def junit_xml(campaign: Campaign, summary: Summary) -> str:
    """A test for each planned cell, which fails when the cell has no valid trial."""
    planned, unmeasured = _planned_cells(campaign), set(unmeasured_cells(campaign, summary))
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", name=campaign.name, tests=str(len(planned)), failures=str(len(unmeasured))
    )
    for topology, frame, profile in planned:
        case = ElementTree.SubElement(suite, "testcase", classname=f"{topology}.{frame}", name=profile)
        if (topology, frame, profile) in unmeasured:
            ElementTree.SubElement(case, "failure", message="no valid trial")
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"
