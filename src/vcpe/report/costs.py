"""What each profile costs: the CPU time and energy that it took, and the CPUs and memory that it reserves."""

from collections.abc import Iterator

from vcpe.analysis.cells import Cell
from vcpe.analysis.summary import Summary
from vcpe.report.hosts import listed_audits, visited
from vcpe.report.tables import Table, of_cells
from vcpe.report.wording import MISSING, cpus_text, span
from vcpe.store.folder import Run
from vcpe.text import counted

_PROFILES_TOLD = 3


def reserved(run: Run) -> Table:
    rows = [
        (profile, topology.name, *(f"{value:,}" for _, value in audit.costs), str(len(audit.host.cpus)))
        for profile, audits in visited(run).items()
        for topology, audit in audits.items()
        if audit.costs
    ]
    headers = ("CPUs that poll", "Isolated CPUs", "Hugepages, MB", "Other memory, MB", "The node's CPUs")
    return Table(("Profile", "Topology", *headers), rows, range(2, 7))


def used(summary: Summary) -> Table:
    def columns(cell: Cell) -> Iterator[str]:
        assert cell.usage
        yield from map(cpus_text, (cell.usage.cpus, cell.usage.switch, cell.usage.functions, cell.usage.kernel))
        yield MISSING if cell.usage.watts is None else f"{cell.usage.watts:,.1f}"

    headers = ("CPUs", "Switch", "Functions", "Kernel", "Watts")
    return of_cells((cell for cell in summary.cells if cell.usage), headers, columns)


def lines(run: Run, summary: Summary) -> Iterator[str]:
    """Of each profile's longest chain."""
    told = []
    for profile, (topology, audit) in list(listed_audits(run).items())[:_PROFILES_TOLD]:
        if it := audit.costs:
            own = [cell for cell in summary.cells if (cell.profile, cell.topology) == (profile, topology.name)]
            busy = [cell.usage.cpus for cell in own if cell.usage]
            took = f"keeps {span(busy, cpus_text, '–')} CPUs busy, " if busy else ""
            cpus = f"{it.reserved_cpus or 'none'} of {counted(len(audit.host.cpus), 'CPU')}"
            pages = f"{it.hugepages_mb:,} MB of hugepages" if it.hugepages_mb else "no hugepages"
            told.append(f"{profile} {took}reserves {cpus} and {pages}, and uses {it.resident_mb:,} MB of other memory")
    if told:
        yield f"{'; '.join(told)}."
