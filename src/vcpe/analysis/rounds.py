"""A cell's rounds: one value of each metric from each valid trial. They are the samples of every test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from vcpe.analysis.cells import worse_direction
from vcpe.campaign.gates import METRICS
from vcpe.store.records import CellRounds, TrialRecord

Key = tuple[str, str, str]  # topology, case and profile


@dataclass(frozen=True)
class Round:
    figures_us: dict[str, float]  # by metric, and above zero
    thin: frozenset[str] = frozenset()
    loss_percent: float = 0

    @classmethod
    def of(cls, trial: TrialRecord) -> "Round":
        found = {"latency": worse_direction([trial], "latency"), "jitter": worse_direction([trial], "jitter")}
        figures, thin = {}, set()
        for metric in METRICS:
            quantity, figure = metric.split("_")
            if (statistics := found[quantity]) and getattr(statistics, figure):
                figures[str(metric)] = getattr(statistics, figure)
                thin |= {metric} if figure in statistics.thin else set()
        lost, sent = sum(it.lost for it in trial.streams), sum(it.sent for it in trial.streams)
        return cls(figures, frozenset(thin), 100 * lost / sent)


@dataclass(frozen=True)
class Side:
    """One cell, as a side of a comparison."""

    rounds: dict[int, Round]
    invalid: int = 0

    @classmethod
    def of(cls, attempts: Sequence[TrialRecord]) -> "Side":
        valid = {trial.round: Round.of(trial) for trial in attempts if trial.valid}
        return cls(dict(sorted(valid.items())), sum(not trial.valid for trial in attempts))

    def values(self, metric: str) -> tuple[float, ...]:
        return tuple(it.figures_us[metric] for it in self.rounds.values() if metric in it.figures_us)

    def pairs(self, other: "Side") -> list[tuple[Round, Round]]:
        """Only rounds that are valid on both sides count."""
        return [(own, other.rounds[number]) for number, own in self.rounds.items() if number in other.rounds]

    def log_ratios(self, candidate: "Side", metric: str) -> list[float]:
        both = [(a.figures_us.get(metric), b.figures_us.get(metric)) for a, b in self.pairs(candidate)]
        return [math.log(b / a) for a, b in both if a and b]

    def hides_tail(self, other: "Side", metric: str) -> bool:
        """Stalls both invalidate trials and make maxima, so the side with many retries has lost its worst."""
        fewer, more = sorted((self.invalid, other.invalid))
        return metric.endswith(("p99", "max")) and more >= 2 * fewer + 2


def logs(cell: CellRounds, metric: str) -> list[float]:
    return [math.log(value) for value in cell.rounds_us.get(metric, ())]
