"""A cell's rounds: one value of each metric from each valid trial. They are the samples of every test."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vcpe.analysis.blocks import blocks_us
from vcpe.analysis.estimates import Estimate
from vcpe.analysis.evidence import Evidence
from vcpe.analysis.figures import Figures, cell_figures, found_rates
from vcpe.spec.gates import EVERY_STREAM, ROUNDS_FOR_INTERVAL, StreamChoice
from vcpe.spec.metrics import Metric


@dataclass(frozen=True)
class Round:
    figures: Figures
    frames: float = math.inf  # timed, in the direction that has fewest
    is_busy: bool = False


@dataclass(frozen=True)
class Contrast:
    """The logarithm of one side's figure over another's."""

    logs: Estimate
    samples: int
    is_busy: bool = False


def _enough_quiet(quiet: Sequence[object], every: Sequence[object]) -> bool:
    return len(quiet) >= min(len(every), ROUNDS_FOR_INTERVAL) and 2 * len(quiet) >= len(every)


def _logs(values: Sequence[float]) -> list[float]:
    return [math.log(abs(value)) for value in values]


def between_runs(earlier: Sequence[float], later: Sequence[float], is_busy: bool = False) -> Contrast | None:
    if not (earlier and later):
        return None
    return Contrast(Estimate.unpaired(_logs(earlier), _logs(later)), min(len(earlier), len(later)), is_busy)


@dataclass(frozen=True)
class Side:
    """One cell, as a side of a comparison. Busy rounds are left out where enough others remain."""

    rounds: dict[int, Round]  # the valid ones
    evidence: Evidence = field(default_factory=Evidence)
    every_round: Mapping[int, Figures] = field(default_factory=dict)  # for shares, which count when set aside too
    block_count: int = 0  # of a soak that has too few rounds
    _chosen: dict[StreamChoice, "Side"] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def of(cls, evidence: Evidence, block_count: int = 0) -> "Side":
        valid: dict[int, Round] = {}
        every: dict[int, Figures] = {}
        for number, own in evidence.by_round():
            every[number] = cell_figures(own)
            frames = min((sum(it.received for it in way.valid) for way in own.directions), default=math.inf)
            for trial in (trial for trial in own.attempts if trial.valid):
                valid[number] = Round(every[number], frames, trial.is_busy)
        return cls(valid, evidence, every, block_count)

    def of_only(self, choice: StreamChoice) -> "Side":
        if choice != EVERY_STREAM and choice not in self._chosen:
            self._chosen[choice] = Side.of(self.evidence.of_only(choice), self.block_count)
        return self._chosen.get(choice, self)

    @functools.cached_property
    def blocks_us(self) -> dict[str, tuple[float, ...]]:
        return blocks_us(self.evidence, self.block_count)

    @property
    def is_busy(self) -> bool:
        return any(it.is_busy for it in self.rounds.values())

    def values(self, metric: Metric, busy_too: bool = False) -> tuple[float, ...]:
        """Without zeros, which have no ratio."""
        rounds = [it for it in self.rounds.values() if busy_too or not it.is_busy]
        return tuple(value for it in rounds if (value := it.figures.get(metric.name)))

    def samples(self, metric: Metric) -> tuple[float, ...]:
        """What a later run is held against."""
        return (not self.is_busy and self.blocks_us.get(metric.name)) or self.values(metric)

    def shares(self, metric: Metric) -> dict[int, float]:
        return {number: it[metric.name] for number, it in self.every_round.items() if metric.name in it}

    def largest(self, metric: Metric) -> float | None:
        """Of a maximum, the largest value seen."""
        return max(map(abs, self.values(metric, busy_too=True)), default=None) if metric.is_extreme else None

    def over(self, reference: "Side", metric: Metric) -> Contrast | None:
        name = metric.name
        if name in self.blocks_us and name in reference.blocks_us:
            return between_runs(reference.blocks_us[name], self.blocks_us[name], self.is_busy or reference.is_busy)
        pairs = [(theirs, self.rounds[number]) for number, theirs in reference.rounds.items() if number in self.rounds]
        every = [(a, b) for a, b in pairs if a.figures.get(name) and b.figures.get(name)]
        quiet = [(a, b) for a, b in every if not (a.is_busy or b.is_busy)]
        used = quiet if _enough_quiet(quiet, every) else every
        logs = _logs([b.figures[name] / a.figures[name] for a, b in used])
        return Contrast(Estimate.paired(logs), len(logs), len(used) > len(quiet)) if logs else None

    def since(self, earlier: Sequence[float], metric: Metric) -> Contrast | None:
        if metric.name in self.blocks_us:
            return between_runs(earlier, self.blocks_us[metric.name], self.is_busy)
        quiet, every = self.values(metric), self.values(metric, busy_too=True)
        used = quiet if _enough_quiet(quiet, every) else every
        return between_runs(earlier, used, len(used) > len(quiet))

    def was_retried_more(self, other: "Side") -> bool:
        """Stalls both invalidate trials and make maxima, so the side with many retries has lost its worst."""
        return self.evidence.retries >= 2 * other.evidence.retries + 2

    def hides_tail(self, other: "Side", metric: Metric) -> bool:
        return metric.is_tail and self.was_retried_more(other)

    def collapsed(self, metric: Metric) -> bool:
        """Whether a round found no rate, or no score. A ratio leaves that round out, and so flatters this side."""
        return metric.gains and any(it.figures.get(metric.name) == 0 for it in self.rounds.values())

    def is_understated(self, metric: Metric) -> bool:
        """Whether a search ended before the device lost frames."""
        return metric.unit == "pps" and any(rate.limit != "device" for rate, _ in found_rates(self.evidence, metric))
