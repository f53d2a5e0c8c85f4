"""Simulated nodes, for how often `vcpe tune` is right and what that takes beside a full grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vcpe.tune import race
from vcpe.tune.decision import Rounds, Showing, decide
from vcpe.tune.entries import Candidate, Standing
from vcpe.tune.lineup import USUAL_MOST_ROUNDS

CANDIDATES = 200
LATENCY_NOISE, COST_NOISE = 0.2, 0.05  # between rounds, in logarithms
ALLOWED = Rounds(3, USUAL_MOST_ROUNDS)
SOUND, CHEAP = 0.95, 0.9  # the shares of searches whose winner must meet the SLA, and cost about the least

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Node:
    cpus: Floats
    excess: Floats  # the logarithm of each candidate's true latency over the limit

    @classmethod
    def seeded(cls, seed: int) -> "Node":
        """More CPU time buys less latency, more or less closely. A third lie within 20 % of the limit."""
        random = np.random.default_rng(seed)
        log_cpus = random.uniform(np.log(0.25), np.log(4), CANDIDATES)
        excess = random.normal(0, random.uniform(0.2, 1), CANDIDATES) - log_cpus + random.uniform(-0.5, 0.5)
        scale = np.quantile(np.where(excess > 0, excess / np.log(1.2), excess / np.log(0.8)), 1 / 3)
        return cls(np.exp(log_cpus), excess / scale)

    def judge(self, chosen: int | None) -> tuple[bool, bool]:
        """Whether it really meets the SLA, and whether it also costs within 10 % of the cheapest that does."""
        is_sound = chosen is not None and self.excess[chosen] <= 0
        return bool(is_sound), bool(is_sound and self.cpus[chosen] <= 1.1 * self.cpus[self.excess <= 0].min())


def search(node: Node, seed: int, allowed: Rounds = ALLOWED) -> tuple[int | None, int]:
    """The winner, and the trials that it took."""
    random, trials = np.random.default_rng([seed, 1]), 0
    candidates = [Candidate(name=str(at), knobs={}) for at in range(CANDIDATES)]
    drawn: dict[tuple[int, bool], Floats] = {}
    while move := race.next_move(candidates, allowed, (), hurry=False):
        at = int(move.candidate.name)
        before = drawn.get((at, move.confirms), np.empty((0, 2)))
        more = random.normal(0, [LATENCY_NOISE, COST_NOISE], (move.rounds - len(before), 2))
        noise = drawn[at, move.confirms] = np.concatenate([before, more])
        excesses, trials = node.excess[at] + noise[:, 0], trials + len(more)
        shown = Showing(move.rounds, [excesses.tolist()], "passed" if excesses.mean() <= 0 else "failed")
        cpus = node.cpus[at] * np.exp(noise[:, 1].mean())
        standing = Standing(rounds=move.rounds, decision=decide(shown, allowed), cpus=cpus)
        candidates[at] = move.candidate.model_copy(update={"confirmation" if move.confirms else "search": standing})
    best = race.winner(candidates)
    return (int(best.name) if best else None), trials


def _grid_is_enough(nodes: Sequence[Node], rounds: int, margin: float) -> bool:
    random, verdicts = np.random.default_rng(rounds), []
    for node in nodes:
        error = random.normal(0, 1 / np.sqrt(rounds), (2, CANDIDATES))
        passes = node.excess + LATENCY_NOISE * (error[0] + margin / np.sqrt(rounds)) <= 0
        cpus = np.where(passes, node.cpus * np.exp(COST_NOISE * error[1]), np.inf)
        verdicts.append(node.judge(int(cpus.argmin()) if passes.any() else None))
    sound, cheap = np.mean(verdicts, axis=0)
    return bool(sound >= SOUND and cheap >= CHEAP)


def grid_trials(nodes: Sequence[Node]) -> int:
    """For the same accuracy. The grid is told the noise, and gets whichever safety margin suits it best."""
    rounds = 1
    while not any(_grid_is_enough(nodes, rounds, margin / 4) for margin in range(13)):
        rounds += max(1, rounds // 10)
    return rounds * CANDIDATES
