"""RFC 3550's jitter of one payload type of a stream, and the clock rate that it needs."""

from collections.abc import Callable
from typing import Literal

from vcpe.model import Model

ClockSource = Literal["payload type", "given", "SDP", "estimated"]
Clock = tuple[int, ClockSource]

_USUAL_HZ = (8000, 16000, 24000, 32000, 44100, 48000, 90000)
# Changes wait this long for an SDP, or until there are enough of them for an estimate.
_WAIT_S, _WAITING_MAX = 10, 10_000
_JUMP_S = 0.5


class Jitter(Model):
    mean: float
    max: float


class JitterMeter:
    def __init__(self, known: Callable[[], Clock | None], guess: Callable[[], Clock | None]) -> None:
        self._known, self._guess = known, guess
        self.clock = known()
        self.packets = self.resets = 0
        self._last: tuple[int, int, int] | None = None
        self._waiting: list[tuple[int, int, int, bool]] = []
        self._waited_ns = 0
        self._period_s = self._jitter_s = self._sum_s = self._max_s = 0.0
        self._changes = 0

    def restart(self) -> None:
        self._last = None

    def add(self, time_ns: int, timestamp: int, number: int, marked: bool) -> None:
        last, self._last = self._last, (time_ns, timestamp, number)
        self.packets += 1
        if last is None:
            return
        ns, ticks = time_ns - last[0], (timestamp - last[1] + 2**31) % 2**32 - 2**31
        if self.clock:
            self._change(ns, ticks, number - last[2], marked)
            return
        self._waiting.append((ns, ticks, number - last[2], marked))
        self._waited_ns += min(ns, 10**9)
        if self._waited_ns > _WAIT_S * 10**9 or len(self._waiting) == _WAITING_MAX:
            self._settle()

    def _settle(self) -> None:
        self.clock = self._known() or self._estimate() or self._guess()
        for change in self._waiting if self.clock else ():
            self._change(*change)
        self._waiting, self._waited_ns = [], 0

    def _estimate(self) -> Clock | None:
        """Without pauses, and without jumps that no clock explains."""
        usual = [
            it[:2] for it in self._waiting if it[0] < 10**9 and abs(it[1]) < _USUAL_HZ[-1] * (_JUMP_S + it[0] / 1e9)
        ]
        span_s, ticks = sum(ns for ns, _ in usual) / 1e9, sum(ticks for _, ticks in usual)
        return next(
            ((hz, "estimated") for hz in _USUAL_HZ if span_s >= 1 and abs(ticks / span_s / hz - 1) < 0.04), None
        )

    def _change(self, ns: int, ticks: int, numbers: int, marked: bool) -> None:
        """A timestamp was reset if it moved unlike both the arrivals and the numbers, or stood still in a pause."""
        assert self.clock
        sent_s = ticks / self.clock[0]
        transit_s = abs(ns / 1e9 - sent_s)
        if transit_s > _JUMP_S and (abs(sent_s - numbers * self._period_s) > _JUMP_S or (marked and sent_s < ns / 1e9)):
            self.resets += 1
            return
        if numbers == 1 and 0 <= sent_s < _JUMP_S:
            self._period_s += (sent_s - self._period_s) / min(64, self._changes + 1)
        self._jitter_s += (transit_s - self._jitter_s) / 16
        self._sum_s += self._jitter_s
        self._changes += 1
        if self._jitter_s > self._max_s:
            self._max_s = self._jitter_s

    def result_us(self) -> Jitter | None:
        if not self.clock:
            self._settle()
        if not self._changes:
            return None
        return Jitter(mean=round(1e6 * self._sum_s / self._changes, 3), max=round(1e6 * self._max_s, 3))
