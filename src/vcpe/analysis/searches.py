"""The rates that a cell's searches found."""

from vcpe.analysis.evidence import Evidence
from vcpe.analysis.figures import Figures, cell_figures, found_rates
from vcpe.model import Model
from vcpe.records.measurement import Limit
from vcpe.spec.metrics import RATES
from vcpe.spec.plan import Place


class Rates(Model):
    """Frames a second each way. A round that found no rate counts as 0."""

    median: float
    low: float
    high: float
    limits: tuple[Limit, ...]  # what kept it from being higher, in any round


class SearchCell(Place):
    rounds: int
    ndr_pps: Rates
    pdr_pps: Rates
    figures: Figures


def build_search_cell(cell: Evidence) -> SearchCell:
    figures, rates = cell_figures(cell), {}
    for metric in RATES:
        found = [rate for rate, _ in found_rates(cell, metric)]
        every, limits = [round(it.pps or 0, 1) for it in found], tuple(sorted({it.limit for it in found}))
        rates[f"{metric.name}_pps"] = Rates(median=figures[metric.name], low=min(every), high=max(every), limits=limits)
    return SearchCell(**dict(cell.attempts[0].place), rounds=cell.valid_rounds, figures=figures, **rates)
