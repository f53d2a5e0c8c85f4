"""One run against another, cell by cell."""

from collections.abc import Collection, Iterable

from vcpe.analysis.comparisons import Comparison, ShareComparison, Subject, as_difference, as_ratio
from vcpe.analysis.environment import Difference, describe_environment, differences
from vcpe.analysis.estimates import Estimate
from vcpe.analysis.rounds import Side, between_runs
from vcpe.analysis.summary import Pairing, by_stream, cell_rounds, find_sides
from vcpe.errors import InputError
from vcpe.model import Model
from vcpe.records.run import Accepted, AcceptedCell
from vcpe.spec.gates import EVERY_STREAM, ROUNDS_FOR_INTERVAL, StreamChoice
from vcpe.spec.metrics import BY_RATIO, METRICS, SHARES
from vcpe.store.folder import Run


class RunComparison(Model):
    """Each comparison's reference and candidate are the same profile, in the earlier run and in the later one."""

    earlier: str
    later: str
    differences: tuple[Difference, ...]
    comparisons: tuple[Comparison, ...]
    share_comparisons: tuple[ShareComparison, ...]
    lost: dict[str, tuple[int, int]]  # in each run, for the cells that lost frames in either
    unmatched: tuple[str, ...]


def _lost(side: Side) -> int:
    return sum(part.lost for stream in side.evidence.streams for part in stream.parts)


def _pairings(run: Run, earlier: Side, later: Side) -> Iterable[Pairing]:
    place = later.evidence.attempts[0].place
    whole = Subject(**dict(place), reference=place.profile, candidate=place.profile), earlier, later
    return by_stream(run.record.campaign, whole) or [whole]


def compare_runs(earlier: Run, later: Run) -> RunComparison:
    old, new = (
        {key: side for key, side in find_sides(run).items() if not all(it.is_busy for it in side.rounds.values())}
        for run in (earlier, later)
    )
    if not (shared := [key for key in new if key in old]):
        raise InputError(
            f"{earlier.path} and {later.path} have no measured cell in common. "
            "Give two runs that share a profile, a topology and a frame profile."
        )
    comparisons, shares = [], []
    for subject, a, b in (it for key in shared for it in _pairings(later, old[key], new[key])):
        for metric in BY_RATIO:
            if found := between_runs(a.samples(metric), b.samples(metric)):
                comparisons.append(as_ratio(subject, metric, found, a, b))
        for metric in SHARES:
            before, after = (list(side.shares(metric).values()) for side in (a, b))
            if rounds := min(len(before), len(after)):
                shares.append(as_difference(subject, metric, Estimate.unpaired(before, after), rounds, a, b))
    lost = {"/".join(key): (_lost(old[key]), _lost(new[key])) for key in shared}
    return RunComparison(
        earlier=earlier.name,
        later=later.name,
        differences=tuple(differences(describe_environment(earlier), describe_environment(later))),
        comparisons=tuple(comparisons),
        share_comparisons=tuple(shares),
        lost={cell: counts for cell, counts in lost.items() if any(counts)},
        unmatched=tuple("/".join(key) for key in old | new if key not in shared),
    )


def _accepted_cell(side: Side, choice: StreamChoice) -> AcceptedCell:
    own = side.of_only(choice)
    others = {it.name: found for it in BY_RATIO if it.unit != "us" and (found := own.values(it))}
    return AcceptedCell(**dict(cell_rounds(own)), **choice._asdict(), other_rounds=others)


def require_rounds(run: Run, sides: Collection[Side]) -> None:
    if not any(len(side.samples(METRICS["latency_mean"])) >= ROUNDS_FOR_INTERVAL for side in sides):
        rounds = f"{ROUNDS_FOR_INTERVAL} valid rounds{' on a quiet machine' * any(it.is_busy for it in sides)}"
        raise InputError(f"{run.path}: no cell has {rounds} to test against. Accept another.")


def as_accepted(run: Run, choices: Collection[StreamChoice] = ()) -> Accepted:
    """With the rounds of each of those choices of streams too."""
    sides = [side for side in find_sides(run).values() if side.evidence.attempts]
    require_rounds(run, sides)
    cells = tuple(_accepted_cell(side, it) for side in sides for it in dict.fromkeys((EVERY_STREAM, *choices)))
    return Accepted(name=run.name, environment=describe_environment(run), cells=cells)
