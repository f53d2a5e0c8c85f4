"""The nights on which a figure moved to a new level."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import jumpavg
import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

# jumpavg's time grows with the square of its input, so it gets overlapping windows.
_WINDOW, _STRIDE = 24, 18
# For a whole series. Cuts are chosen where they look best, so about twice this many series get a false one.
_ALPHA = 0.012
_BITS = 4  # of resolution; with more, jumpavg overlooks a step of four times the noise
NIGHTS_MIN = 5

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Level:
    first: int  # an index into the series
    value: float  # the geometric mean


def _proposed(logs: Values) -> set[int]:
    cuts: set[int] = set()
    for first in range(0, max(1, len(logs) - _WINDOW + _STRIDE), _STRIDE):
        window = logs[first : first + _WINDOW]
        # jumpavg takes lower for worse, and needs values above zero.
        groups = jumpavg.classify((window.max() + 0.01 - window).tolist(), sbps=_BITS)
        cuts |= {first + end for end in itertools.accumulate(len(group) for group in groups[:-1])}
    return cuts


def _p_values(logs: Values, cuts: list[int]) -> Values:
    """For each cut, a t test of the levels on its two sides, with the noise of the whole series."""
    sizes = np.diff([0, *cuts, len(logs)])
    means = np.add.reduceat(logs, [0, *cuts]) / sizes
    freedom = len(logs) - len(sizes)
    noise = math.sqrt(((logs - np.repeat(means, sizes)) ** 2).sum() / max(1, freedom))
    t = np.abs(np.diff(means)) / (max(noise, 1e-4) * np.sqrt(1 / sizes[:-1] + 1 / sizes[1:]))
    return np.asarray(2 * stdtr(max(1, freedom), -t))


def _best_cut(logs: Values) -> int:
    """By least squares."""
    left = np.arange(1, len(logs))
    return int(np.argmax(np.cumsum(logs - logs.mean())[:-1] ** 2 / (left * (len(logs) - left)))) + 1


def _confirmed(logs: Values, cuts: list[int]) -> list[int]:
    """jumpavg proposes more changes than there are, so the weakest go until each that is left passes its test."""
    while cuts:
        p = _p_values(logs, cuts)
        if p.max() * len(logs) <= _ALPHA:
            break
        gone = int(p.argmax())
        del cuts[gone]
        _settle(logs, cuts, range(max(0, gone - 1), min(len(cuts), gone + 1)))
    _settle(logs, cuts, range(len(cuts)))
    return cuts


def _settle(logs: Values, cuts: list[int], indexes: range) -> None:
    for index in indexes:
        start, end = cuts[index - 1] if index else 0, cuts[index + 1] if index + 1 < len(cuts) else len(logs)
        cuts[index] = start + _best_cut(logs[start:end])


def find_levels(values: Sequence[float]) -> list[Level]:
    """A single odd night is no level, unless it is the newest."""
    logs, kept = np.log(values), np.arange(len(values))
    cuts = _confirmed(logs, sorted(_proposed(logs))) if len(values) >= NIGHTS_MIN else []
    if odd := [start for start, end in itertools.pairwise([0, *cuts]) if end - start == 1]:
        kept = np.delete(kept, odd)
        cuts = _confirmed(logs[kept], sorted({int(kept.searchsorted(cut)) for cut in cuts} - {0}))
    return [
        Level(int(kept[start]) if start else 0, math.exp(logs[kept[start:end]].mean()))
        for start, end in itertools.pairwise([0, *cuts, len(kept)])
    ]
