"""What the pages and the terminal show of a run. Callers get it from vcpe.wan.reporting.report_of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vcpe.analysis.causes import Explained, explained_frames
from vcpe.analysis.summary import Summary, summarise
from vcpe.report import explanations, hosts, streams, tables, tenants, verdicts, wording
from vcpe.report.sla import Line
from vcpe.report.tables import NO_TABLE, Table
from vcpe.store.folder import Run


@dataclass(frozen=True)
class Report:
    run: Run
    summary: Summary
    first_screen: Sequence[Line]
    overview: Sequence[tuple[Table, str]]  # what the terminal begins with, each with its note
    explained: Sequence[Explained] = ()
    tenants: Table = NO_TABLE
    streams: Table = NO_TABLE
    losses: Table = NO_TABLE
    published: Table = NO_TABLE
    diagrams: Sequence[hosts.Diagram] = ()
    assumptions: Sequence[str] = ()
    template: str = "report"  # or one that extends it
    names: Mapping[str, object] = field(default_factory=dict)  # that such a template uses

    def __post_init__(self) -> None:
        if bool(self.run.record.campaign.wan) != bool(self.summary.wan):
            raise ValueError(f"{self.run.path}: the summary lacks its WAN. Use vcpe.wan.reporting.report_of.")


def chain_report(run: Run) -> Report:
    summary = summarise(run)
    floor, each = wording.floor_text(summary), streams.table(summary)
    spread = tenants.table(summary)
    whole = tables.overview(summary), f"Microseconds, worse direction. The ratio is of mean latency.\n{floor}"
    return Report(
        run,
        summary,
        verdicts.first_screen(run, summary),
        overview=[(spread if spread.rows else each, f"Microseconds.\n{floor}") if each.rows else whole],
        explained=explained_frames(run),
        tenants=spread,
        streams=each,
        losses=explanations.losses(summary),
        published=explanations.published(run, summary),
        diagrams=hosts.diagrams(run),
    )
