"""The nights on which a series moved to a new level, at once or slowly. A higher value is a worse one."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import stdtr

NIGHTS_MIN = 5
NOISE_MIN = 0.01  # a histogram's bucket, and a search's width
# Beside nights that have none at all. A little loss must then last some nights, and much of it shows at once.
_NOISE_FROM_NONE = 2.0
_BRIEF_NIGHTS = 3  # a shorter level may be chance, however far out it lies
_NOISY = 0.15  # a tail is often far lower on a few nights that had no stall
# These are sums of squares, in variances: to propose a cut; to be as good as the best one; and a drift's handicap.
_PROPOSES, _AS_GOOD, _DRIFT_COSTS = 10, 20, 8
_KNOTS = 32

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Move:
    kind: Literal["step", "drift"]
    first: int  # the first night that has left the old level
    last: int  # the first that has reached the new one
    end: int  # the first of the next move


def _gains(logs: Values) -> Values:
    """By how much each cut lowers the sum of squares, along the last axis."""
    count = logs.shape[-1]
    left = np.arange(1, count)
    sums = np.cumsum(logs - logs.mean(axis=-1, keepdims=True), axis=-1)[..., :-1]
    return np.asarray(sums**2 * count / (left * (count - left)))


class Fit:
    """Levels by least squares. `alpha` is about how often a series that never changed may get a move."""

    def __init__(self, logs: Values, is_none: NDArray[np.bool_], alpha: float) -> None:
        self._all, self._is_none, self._alpha = logs, is_none, alpha
        self._kept, self._logs = np.arange(len(logs)), logs
        self._cuts: list[int] = []  # among the nights that are kept
        if len(logs) < NIGHTS_MIN or not np.ptp(logs):
            return
        self._confirm(self._proposed())
        while odd := self._odd_nights():
            nights, self._kept = self._kept[self._cuts], np.delete(self._kept, odd)
            self._logs = logs[self._kept]
            self._confirm(set(self._kept.searchsorted(nights).tolist()))

    @property
    def _edges(self) -> list[int]:
        return [0, *self._cuts, len(self._logs)]

    def _means(self) -> Values:
        return np.asarray(np.add.reduceat(self._logs, self._edges[:-1]) / np.diff(self._edges))

    @property
    def freedom(self) -> int:
        return len(self._logs) - len(self._cuts) - 1

    @property
    def noise(self) -> float:
        squares = ((self._logs - np.repeat(self._means(), np.diff(self._edges))) ** 2).sum()
        return max(NOISE_MIN, math.sqrt(squares / max(1, self.freedom)))

    def _proposed(self) -> set[int]:
        """The best cut of the whole, and of windows of every size, since a short episode is lost in a long series."""
        logs, width = self._logs, 4
        # The median distance of two normal values is 0.95 standard deviations.
        noise = max(NOISE_MIN, float(np.median(np.abs(np.diff(logs)))) / 0.95)
        cuts = {int(_gains(logs).argmax()) + 1}
        while (width := 2 * width) < 2 * len(logs):
            windows = sliding_window_view(logs, min(width, len(logs)))
            starts = np.append(np.arange(0, len(windows), width // 2), len(windows) - 1)
            gains = _gains(windows[starts])
            cuts.update((starts + gains.argmax(axis=1) + 1)[gains.max(axis=1) > _PROPOSES * noise**2].tolist())
        return cuts

    def _chances(self) -> Values:
        """For each cut, a t test of its two sides, corrected for the nights that it was chosen from."""
        sizes, nones = np.diff(self._edges), np.logical_or.reduceat(self._is_none[self._kept], self._edges[:-1])
        noise = np.maximum(self.noise, _NOISE_FROM_NONE * (nones[:-1] | nones[1:]))
        t = np.abs(np.diff(self._means())) / (noise * np.sqrt(1 / sizes[:-1] + 1 / sizes[1:]))
        # Short levels get a small part of alpha, which leaves more for those that last.
        nights = len(self._logs) * np.where(np.minimum(sizes[:-1], sizes[1:]) < NIGHTS_MIN, 10, 1)
        return np.asarray(2 * stdtr(max(1, self.freedom), -t) * nights)

    def _confirm(self, proposed: set[int]) -> None:
        """The weakest go until each that is left passes its test."""
        self._cuts = sorted(proposed - {0, len(self._logs)})
        while self._cuts and (chances := self._chances()).max() > self._alpha:
            del self._cuts[gone := int(chances.argmax())]
            self._settle(range(max(0, gone - 1), min(len(self._cuts), gone + 1)))
        self._settle(range(len(self._cuts)))

    def _settle(self, indexes: range) -> None:
        for index in indexes:
            start, _, end = self._edges[index : index + 3]
            self._cuts[index] = start + 1 + int(_gains(self._logs[start:end]).argmax())

    def _odd_nights(self) -> list[int]:
        """Brief levels that are no change. The newest is one if it is far worse than any night of the level before."""
        edges, means, odd = self._edges, self._means(), []
        for index, (start, end) in enumerate(itertools.pairwise(edges)):
            is_lucky = means[index] == means[max(0, index - 1) : index + 2].min() and self.noise > _NOISY
            if not self._cuts or end - start >= (NIGHTS_MIN if is_lucky else _BRIEF_NIGHTS):
                continue
            rise = means[index] - means[index - 1] if index else 0
            if end < len(self._logs):
                stands = end - start > 1 and rise > 0
            else:
                earlier = self._all[self._kept[edges[index - 1]] : self._kept[start]]
                stands = rise > 2 * (earlier.max() - means[index - 1])
            odd += [] if stands else list(range(start, end))
        return odd if len(odd) < len(self._logs) - 1 else []

    @property
    def sharpness(self) -> float:
        """Its largest step, in units of the noise."""
        return float(np.abs(np.diff(self._means())).max()) / self.noise if self._cuts else 0

    def _align(self, anchors: Sequence[int]) -> None:
        """Moves each step to the best of these cuts, if that fits about as well as its own."""
        for index in range(len(self._cuts)):
            start, own, end = self._edges[index : index + 3]
            if cuts := [cut for cut in anchors if start < cut < end and cut not in self._cuts[index + 1 :]]:
                gains = np.append(np.zeros(start + 1), _gains(self._logs[start:end]))
                best = max(cuts, key=gains.__getitem__)
                self._cuts[index] = best if gains[own] - gains[best] < _AS_GOOD * self.noise**2 else own

    def moves(self, steps: Sequence[int] = (), beside_drift: bool = False) -> tuple[list[Move], Values]:
        """And each night's level. Steps in one direction are a drift, where a slope fits them better.

        A noisy figure does not show its own shape. It takes that of the steadier ones of its cell, where that fits:
        their `steps`, or their drift.
        """
        anchors = self._kept.searchsorted(steps).tolist()
        is_slope = not self._cuts and self._has_slope()
        self._cuts = [int(_gains(self._logs).argmax()) + 1] if is_slope else self._cuts
        self._align(anchors)
        edges, means = self._edges, self._means()
        fitted, found = np.repeat(means, np.diff(edges)), []
        runs = [list(run) for _, run in itertools.groupby(range(len(self._cuts)), lambda it: means[it + 1] > means[it])]
        for run in runs:
            cuts = [self._cuts[index] for index in run]
            handicap = (
                _AS_GOOD if set(cuts) <= set(anchors) else -_AS_GOOD if is_slope or beside_drift else _DRIFT_COSTS
            )
            drift = self._drift(edges[run[0]], edges[run[-1] + 2], handicap - _AS_GOOD * (len(run) - 1), fitted)
            found += [drift] if drift else [(cut, cut) for cut in cuts]
        nights = [(int(self._kept[first]), int(self._kept[last])) for first, last in sorted(found)]
        ends = [*(first for first, _ in nights[1:]), len(self._all)]
        moves = [Move("drift" if a < b else "step", a, b, end) for (a, b), end in zip(nights, ends, strict=False)]
        return moves, fitted[np.maximum(0, self._kept.searchsorted(np.arange(len(self._all)), "right") - 1)]

    def _drift(self, start: int, end: int, handicap: float, fitted: Values) -> tuple[int, int] | None:
        logs = self._logs[start:end]
        if len(logs) <= NIGHTS_MIN:
            return None
        low, high = _best_ramp(logs)
        ramp = _ramp(logs, low, high)
        by_steps, by_ramp = (float(((logs - it) ** 2).sum()) for it in (fitted[start:end], ramp))
        if by_steps - by_ramp <= handicap * self.noise**2:
            return None
        fitted[start:end] = ramp
        return start + low + 1, start + high

    def _has_slope(self) -> bool:
        """A slope adds to the noise that a step is tested against, and so can hide."""
        if (count := len(self._logs)) < NIGHTS_MIN:
            return False
        line = _ramp(self._logs, 0, count - 1)
        noise = math.sqrt(((self._logs - line) ** 2).sum() / (count - 2))
        t = line.std() * math.sqrt(count) / max(noise, _NOISE_FROM_NONE if self._is_none.any() else NOISE_MIN)
        return bool(2 * stdtr(count - 2, -t) * 10 <= self._alpha)


def _ramp(logs: Values, low: int, high: int) -> Values:
    """Flat up to one night, straight from there to another, and flat again."""
    x = np.clip(np.arange(len(logs), dtype=float), low, high)
    x -= x.mean()
    return np.asarray(logs.mean() + x * (x @ logs) / (x @ x))


def _best_ramp(logs: Values) -> tuple[int, int]:
    count = len(logs)
    knots = np.unique(np.linspace(0, count - 1, _KNOTS).round().astype(int))
    low, high = (knots[it] for it in np.nonzero(knots - knots[:, None] >= NIGHTS_MIN))
    # With x = clip(night, low, high) - low: the sum of x times the centred values, of x, and of its square.
    later = np.append(0, np.cumsum(np.cumsum((logs - logs.mean())[::-1])[::-1][1:]))
    rise, after = (high - low).astype(float), count - 1 - high
    x_sum, x_squares = rise * (rise + 1) / 2 + after * rise, rise * (rise + 1) * (2 * rise + 1) / 6 + after * rise**2
    best = int(((later[high] - later[low]) ** 2 / (x_squares - x_sum**2 / count)).argmax())
    return int(low[best]), int(high[best])
