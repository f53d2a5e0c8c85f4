"""The rates that a cell's searches found."""

import statistics
from collections.abc import Sequence

from vcpe.measure.results import FoundRate, Limit
from vcpe.model import Model
from vcpe.store.records import TrialRecord


class Rates(Model):
    """Frames a second each way. A round that found no rate counts as 0."""

    median: float
    low: float
    high: float
    limits: tuple[Limit, ...]  # what kept it from being higher, in any round


class SearchCell(Model):
    profile: str
    topology: str
    frame: str
    factors: dict[str, str]
    rounds: int
    ndr_pps: Rates
    pdr_pps: Rates


def _rates(found: Sequence[FoundRate]) -> Rates:
    rates = [round(each.pps or 0, 1) for each in found]
    limits = tuple(sorted({each.limit for each in found}))
    return Rates(median=statistics.median(rates), low=min(rates), high=max(rates), limits=limits)


def build_search_cell(trials: Sequence[TrialRecord]) -> SearchCell:
    results = [trial.search for trial in trials if trial.search]
    return SearchCell(
        **trials[0].model_dump(include={"profile", "topology", "frame", "factors"}),
        rounds=len(results),
        ndr_pps=_rates([result.ndr for result in results]),
        pdr_pps=_rates([result.pdr for result in results]),
    )
