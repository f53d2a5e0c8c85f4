"""One run against another, cell by cell."""

from vcpe.analysis.comparisons import Comparison, Label, Subject, as_ratio
from vcpe.analysis.environment import Difference, differences
from vcpe.analysis.estimates import Estimate
from vcpe.analysis.rounds import logs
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
    old, new = ({cell.key: cell for cell in summary.cells if cell.valid_trials} for summary in summaries)
    if not (shared := [key for key in new if key in old]):
        raise InputError(
            f"{earlier.path} and {later.path} have no measured cell in common. "
            "Give two runs that share a profile, a topology and a frame profile."
        )
    comparisons = []
    for a, b in ((old[key], new[key]) for key in shared):
        subject = Subject(**dict(b), reference=a.profile, candidate=b.profile)
        labels: dict[Label, bool] = {"overloaded": bool(a.lost or b.lost)}
        for metric in METRICS:
            if (before := logs(a, metric)) and (after := logs(b, metric)):
                rounds = min(len(before), len(after))
                comparisons.append(as_ratio(subject, metric, rounds, Estimate.unpaired(before, after), labels))
    return RunComparison(
        earlier=earlier.name,
        later=later.name,
        differences=tuple(differences(*(summary.environment for summary in summaries))),
        comparisons=tuple(comparisons),
        lost={"/".join(key): (old[key].lost, new[key].lost) for key in shared if old[key].lost or new[key].lost},
        unmatched=tuple("/".join(key) for key in old | new if key not in shared),
    )


def as_accepted(run: Run) -> Accepted:
    summary = summarise(run)
    if not any(cell.valid_trials >= ROUNDS_FOR_INTERVAL for cell in summary.cells):
        raise InputError(f"{run.path}: no cell has {ROUNDS_FOR_INTERVAL} valid rounds to test against. Accept another.")
    cells = tuple(CellRounds(**dict(cell)) for cell in summary.cells)
    return Accepted(name=run.name, environment=summary.environment, cells=cells)
