"""A run's summary: a pure function of its folder."""

import itertools

from vcpe.analysis.caveats import find_caveats
from vcpe.analysis.cells import Cell, build_cell
from vcpe.analysis.comparisons import Comparison, LossComparison, compare, compare_loss
from vcpe.model import Model
from vcpe.store.folder import Run
from vcpe.store.records import FORMAT, TrialRecord


class Summary(Model):
    format: int = FORMAT
    campaign: str
    planned_trials: int
    valid_trials: int
    caveats: tuple[str, ...]
    cells: tuple[Cell, ...]
    comparisons: tuple[Comparison, ...]
    loss_comparisons: tuple[LossComparison, ...]


def summarise(run: Run) -> Summary:
    campaign = run.record.campaign
    attempts: dict[tuple[str, str, str], list[TrialRecord]] = {}
    for trial in run.trials:
        attempts.setdefault((trial.topology, trial.frame, trial.profile), []).append(trial)

    cells: list[Cell] = []
    comparisons: list[Comparison] = []
    losses: list[LossComparison | None] = []
    for topology, frame in itertools.product(campaign.topologies, campaign.frames):
        sides = [attempts.get((topology.name, frame.name, profile.name), []) for profile in campaign.profiles]
        cells += [build_cell(side) for side in sides if side]
        reference, *candidates = sides
        for candidate in candidates:
            comparisons += compare(reference, candidate)
            losses.append(compare_loss(reference, candidate))
    return Summary(
        campaign=campaign.name,
        planned_trials=campaign.trial_count,
        valid_trials=sum(cell.valid_trials for cell in cells),
        caveats=tuple(find_caveats(run)),
        cells=tuple(cells),
        comparisons=tuple(comparisons),
        loss_comparisons=tuple(filter(None, losses)),
    )
