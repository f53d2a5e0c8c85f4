"""A cell's rounds: one value of each metric from each valid trial. They are the samples of every test."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from vcpe.analysis.cells import worse_direction
from vcpe.analysis.estimates import Estimate
from vcpe.analysis.evidence import Evidence, Part
from vcpe.campaign.gates import METRICS, ROUNDS_FOR_INTERVAL
from vcpe.store.records import CellRounds, TrialRecord


@dataclass(frozen=True)
class Round:
    figures_us: dict[str, float]  # by metric, and above zero
    thin: frozenset[str] = frozenset()
    is_busy: bool = False

    @classmethod
    def of(cls, trial: TrialRecord) -> "Round":
        found = {"latency": worse_direction([trial], "latency"), "jitter": worse_direction([trial], "jitter")}
        figures, thin = {}, set()
        for metric in METRICS:
            quantity, figure = metric.split("_")
            if (statistics := found[quantity]) and getattr(statistics, figure):
                figures[str(metric)] = getattr(statistics, figure)
                thin |= {metric} if figure in statistics.thin else set()
        return cls(figures, frozenset(thin), trial.is_busy)


@dataclass(frozen=True)
class Contrast:
    """The logarithm of one side's figure over another's."""

    logs: Estimate
    samples: int
    is_busy: bool = False


def _enough_quiet(quiet: Sequence[object], every: Sequence[object]) -> bool:
    return len(quiet) >= min(len(every), ROUNDS_FOR_INTERVAL) and 2 * len(quiet) >= len(every)


def _logs(values: Sequence[float]) -> list[float]:
    return [math.log(value) for value in values]


def between_runs(earlier: Sequence[float], later: Sequence[float], is_busy: bool = False) -> Contrast | None:
    if not (earlier and later):
        return None
    return Contrast(Estimate.unpaired(_logs(earlier), _logs(later)), min(len(earlier), len(later)), is_busy)


@dataclass(frozen=True)
class Side:
    """One cell, as a side of a comparison. Busy rounds are left out where enough others remain."""

    rounds: dict[int, Round]
    evidence: Evidence = field(default_factory=Evidence)
    blocks_us: Mapping[str, tuple[float, ...]] = field(default_factory=dict)

    @classmethod
    def of(cls, evidence: Evidence, blocks_us: Mapping[str, tuple[float, ...]]) -> "Side":
        valid = {trial.round: Round.of(trial) for trial in evidence.attempts if trial.valid}
        return cls(dict(sorted(valid.items())), evidence, blocks_us)

    @property
    def is_busy(self) -> bool:
        return any(it.is_busy for it in self.rounds.values())

    def values(self, metric: str, busy_too: bool = False) -> tuple[float, ...]:
        rounds = [it for it in self.rounds.values() if busy_too or not it.is_busy]
        return tuple(it.figures_us[metric] for it in rounds if metric in it.figures_us)

    def largest_us(self, metric: str) -> float | None:
        """Of a maximum, the largest value seen."""
        return max(self.values(metric, busy_too=True), default=None) if metric.endswith("max") else None

    def pairs(self, other: "Side") -> list[tuple[Round, Round]]:
        """Only rounds that are valid on both sides count."""
        return [(own, other.rounds[number]) for number, own in self.rounds.items() if number in other.rounds]

    def over(self, reference: "Side", metric: str) -> Contrast | None:
        if metric in self.blocks_us and metric in reference.blocks_us:
            return between_runs(reference.blocks_us[metric], self.blocks_us[metric], self.is_busy or reference.is_busy)
        every = [(a, b) for a, b in reference.pairs(self) if metric in a.figures_us and metric in b.figures_us]
        quiet = [(a, b) for a, b in every if not (a.is_busy or b.is_busy)]
        used = quiet if _enough_quiet(quiet, every) else every
        logs = [math.log(b.figures_us[metric] / a.figures_us[metric]) for a, b in used]
        return Contrast(Estimate.paired(logs), len(logs), len(used) > len(quiet)) if logs else None

    def since(self, earlier: CellRounds, metric: str) -> Contrast | None:
        if metric in self.blocks_us:
            return between_runs(earlier.samples_us(metric), self.blocks_us[metric], self.is_busy)
        quiet, every = self.values(metric), self.values(metric, busy_too=True)
        used = quiet if _enough_quiet(quiet, every) else every
        return between_runs(earlier.samples_us(metric), used, len(used) > len(quiet))

    def was_retried_more(self, other: "Side") -> bool:
        """Stalls both invalidate trials and make maxima, so the side with many retries has lost its worst."""
        return self.evidence.retries >= 2 * other.evidence.retries + 2

    def hides_tail(self, other: "Side", metric: str) -> bool:
        return metric.endswith(("p99", "max")) and self.was_retried_more(other)

    def round_losses(self) -> dict[int, float]:
        """In percent, of the worse stream, with the attempts that were set aside."""
        found: dict[int, float] = {}
        for stream in self.evidence.streams:
            by_round: dict[int, list[Part]] = {}
            for part in stream.parts:
                by_round.setdefault(part.trial.round, []).append(part)
            for number, parts in by_round.items():
                found[number] = max(found.get(number, 0), replace(stream, parts=parts).loss_percent)
        return found
