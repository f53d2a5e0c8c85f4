"""The one place that tells a WAN's run from any other, for all that is shown of it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from vcpe.spec.campaign import Campaign, case_name
from vcpe.spec.wan.graph import PLACED
from vcpe.store.folder import Run

if TYPE_CHECKING:
    from vcpe.report.contents import Report


def report_of(run: Run) -> "Report":
    # Here, because SciPy takes a second to load.
    from vcpe.report.contents import chain_report
    from vcpe.wan.summary import wan_report

    return wan_report(run, wan) if (wan := run.record.campaign.wan) else chain_report(run)


def plan_notes(campaign: Campaign) -> Iterator[str]:
    for scenario in campaign.wan.scenarios if campaign.wan else ():
        ways = [f"{it.name}: {' → '.join(it.branches[0])}" for it in scenario.paths if it.name.startswith(PLACED)]
        for line in [*ways, *(f"no room for {flow}" for flow in scenario.unplaced)]:
            yield f"{case_name(campaign.name, scenario.factors)}: {line}"
