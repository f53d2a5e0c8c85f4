import sys

import numpy as np
import pytest

from support import ROOT

sys.path.append(str(ROOT / "benchmarks"))
from perf import nodes


def test_on_simulated_nodes_the_winner_is_sound_and_cheap_for_a_quarter_of_the_grids_trials():
    every = [nodes.Node.seeded(seed) for seed in range(100)]
    found = [nodes.search(node, seed) for seed, node in enumerate(every)]
    sound, cheap = np.mean([node.judge(winner) for node, (winner, _) in zip(every, found, strict=True)], axis=0)

    assert np.mean([abs(np.exp(node.excess) - 1) < 0.2 for node in every]) == pytest.approx(1 / 3, abs=0.01)
    assert (sound >= 0.95, cheap >= 0.9) == (True, True), (sound, cheap)
    assert np.mean([trials for _, trials in found]) <= nodes.grid_trials(every) / 4
