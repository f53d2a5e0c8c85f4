"""One run against another, cell by cell."""

from vcpe.analysis.comparisons import Comparison, Label, Subject, as_ratio, unsupported
from vcpe.analysis.environment import Difference, differences
from vcpe.analysis.evidence import HEAVY_LOSS_PERCENT
from vcpe.analysis.rounds import between_runs
from vcpe.analysis.summary import summarise
from vcpe.campaign.gates import METRICS, ROUNDS_FOR_INTERVAL
from vcpe.errors import InputError
from vcpe.model import Model
from vcpe.store.folder import Run
from vcpe.store.records import Accepted, CellRounds


class RunComparison(Model):
    """Each comparison's reference and candidate are the same profile, in the earlier run and in the later one."""

    earlier: str
    later: str
    differences: tuple[Difference, ...]
    comparisons: tuple[Comparison, ...]
    lost: dict[str, tuple[int, int]]  # in each run, for the cells that lost frames in either
    unmatched: tuple[str, ...]


def compare_runs(earlier: Run, later: Run) -> RunComparison:
    summaries = summarise(earlier), summarise(later)
    old, new = (
        {cell.key: cell for cell in summary.cells if cell.valid_trials > cell.busy_trials} for summary in summaries
    )
    if not (shared := [key for key in new if key in old]):
        raise InputError(
            f"{earlier.path} and {later.path} have no measured cell in common. "
            "Give two runs that share a profile, a topology and a frame profile."
        )
    comparisons = []
    for a, b in ((old[key], new[key]) for key in shared):
        subject = Subject(**dict(b), reference=a.profile, candidate=b.profile)
        labels: dict[Label, bool] = {"overloaded": bool(a.lost_in_all or b.lost_in_all)}
        barred = unsupported(a.loss_percent > HEAVY_LOSS_PERCENT, b.loss_percent > HEAVY_LOSS_PERCENT)
        for metric in METRICS:
            before, after = a.samples_us(metric), b.samples_us(metric)
            if found := between_runs(before, after):
                largest_us = (max(before), max(after)) if metric.endswith("max") else (None, None)
                comparisons.append(as_ratio(subject, metric, found, labels, barred, largest_us))
    lost = {"/".join(key): (old[key].lost_in_all, new[key].lost_in_all) for key in shared}
    return RunComparison(
        earlier=earlier.name,
        later=later.name,
        differences=tuple(differences(*(summary.environment for summary in summaries))),
        comparisons=tuple(comparisons),
        lost={cell: counts for cell, counts in lost.items() if any(counts)},
        unmatched=tuple("/".join(key) for key in old | new if key not in shared),
    )


def as_accepted(run: Run) -> Accepted:
    summary = summarise(run)
    if not any(len(cell.samples_us("latency_mean")) >= ROUNDS_FOR_INTERVAL for cell in summary.cells):
        rounds = (
            f"{ROUNDS_FOR_INTERVAL} valid rounds{' on a quiet machine' * any(it.busy_trials for it in summary.cells)}"
        )
        raise InputError(f"{run.path}: no cell has {rounds} to test against. Accept another.")
    cells = tuple(CellRounds(**dict(cell)) for cell in summary.cells)
    return Accepted(name=run.name, environment=summary.environment, cells=cells)
