"""A run's summary: a pure function of its folder."""

import itertools

from vcpe.analysis.caveats import find_caveats
from vcpe.analysis.cells import Cell, Statistics, build_cell, worse_direction
from vcpe.analysis.comparisons import Comparison, LossComparison, compare, compare_loss
from vcpe.analysis.searches import SearchCell, build_search_cell
from vcpe.campaign.campaign import case_name
from vcpe.model import Model
from vcpe.store.folder import Run
from vcpe.store.records import FORMAT, TrialRecord


class Floor(Model):
    loop: str
    latency_us: Statistics


class Summary(Model):
    format: int = FORMAT
    campaign: str
    planned_trials: int
    valid_trials: int
    caveats: tuple[str, ...]
    floor: Floor | None
    cells: tuple[Cell, ...]
    searches: tuple[SearchCell, ...]
    comparisons: tuple[Comparison, ...]
    loss_comparisons: tuple[LossComparison, ...]


def summarise(run: Run) -> Summary:
    campaign = run.record.campaign
    attempts: dict[tuple[str, str, str], list[TrialRecord]] = {}
    for trial in run.trials:
        attempts.setdefault((trial.topology, case_name(trial.frame, trial.factors), trial.profile), []).append(trial)
    floor_us = worse_direction(run.calibrations, "latency")

    cells: list[Cell] = []
    searches: list[SearchCell] = []
    comparisons: list[Comparison] = []
    losses: list[LossComparison | None] = []
    for topology, case in itertools.product(campaign.topologies, campaign.cases):
        sides = [attempts.get((topology.name, case.name, profile.name), []) for profile in campaign.profiles]
        if case.searches:
            searches += [build_search_cell(side) for side in sides if side]
            continue
        cells += [build_cell(side, floor_us) for side in sides if side]
        reference, *candidates = sides
        for candidate in candidates:
            comparisons += compare(reference, candidate)
            losses.append(compare_loss(reference, candidate))
    return Summary(
        campaign=campaign.name,
        planned_trials=campaign.trial_count,
        valid_trials=sum(cell.valid_trials for cell in cells) + sum(cell.rounds for cell in searches),
        caveats=tuple(find_caveats(run, cells, searches)),
        floor=Floor(loop=run.calibrations[0].loop, latency_us=floor_us) if floor_us else None,
        cells=tuple(cells),
        searches=tuple(searches),
        comparisons=tuple(comparisons),
        loss_comparisons=tuple(filter(None, losses)),
    )
