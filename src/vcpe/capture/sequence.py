"""Telling loss, reordering, duplicates and a sender's restart apart, after RFC 3550, appendix A.1."""

from array import array
from collections.abc import Callable
from typing import NamedTuple

_NUMBERS = 2**16
_DROPOUT_MAX, _MISORDER_MAX = 3000, 100
_REMEMBERED = 2**_DROPOUT_MAX - 1
_TIMESTAMPS_KEPT = 128
# The old numbers must stay away for so long, before new ones are a restart and not late copies.
_DOUBT_NS, _DOUBTS_MAX = 10**9, 1000
_SLACK_NS = 10**9


class Arrival(NamedTuple):
    time_ns: int
    marked: bool
    payload_type: int
    sequence: int
    timestamp: int


def step(later: int, earlier: int, modulus: int = _NUMBERS) -> int:
    """The nearest way round a counter that wraps."""
    return (later - earlier + modulus // 2) % modulus - modulus // 2


class Sequence:
    """`take` gets each distinct packet with its unwrapped number. Its memory is the same however long the stream."""

    def __init__(self, first: Arrival, take: Callable[[Arrival, int], None], restart: Callable[[], None]) -> None:
        self._take, self._restart = take, restart
        self.received = self.duplicates = self.reordered = self.restarts = self.strays = 0
        self._expected = 0  # in the runs before a restart
        self._doubts: list[Arrival] = []
        self._timestamps = array("I", bytes(4 * _TIMESTAMPS_KEPT))
        # The sender's usual pace, from packets in a row.
        self._paced_ns = self._paced_ticks = self._paced = self._unticked = 0
        self._begin(first)

    @property
    def lost(self) -> int:
        return self._expected + self._highest - self._lowest + 1 - self.received

    def _begin(self, first: Arrival) -> None:
        self._newest, self._lowest, self._highest = first, first.sequence, first.sequence
        self._seen = 1  # bit n is for the number n below the highest
        self._stall_ns = self._stalled_at = 0
        self._last_copy: int | None = None
        self._count(first, first.sequence)

    def _count(self, packet: Arrival, number: int) -> None:
        self.received += 1
        self._timestamps[number % _TIMESTAMPS_KEPT] = packet.timestamp
        self._take(packet, number)

    def add(self, packet: Arrival) -> None:
        ahead = (packet.sequence - self._highest) % _NUMBERS
        if self._doubts and 0 < step(packet.sequence, self._doubts[-1].sequence) < 3 and self._went_back(packet):
            self._doubt(packet)
        elif ahead := self._advance(packet, ahead):
            self._clear_doubts()
            self._go_on(packet, ahead)
        elif self._is_misordered(packet):
            self._late(packet)
        else:
            self._doubt(packet)

    def _went_back(self, packet: Arrival) -> bool:
        """Whether new numbers that began below the old ones have caught up with them, or still go on."""
        new, old = (abs(step(packet.timestamp, it.timestamp, 2**32)) for it in (self._doubts[-1], self._newest))
        return new < old or step(packet.sequence, self._highest) <= 0

    def _advance(self, packet: Arrival, ahead: int) -> int:
        """By how many numbers the stream went on, or 0 if this packet does not continue it."""
        gap_ns = packet.time_ns - self._newest.time_ns
        if 0 < ahead <= _MISORDER_MAX and gap_ns < _SLACK_NS:
            return ahead
        if not (self._paced_ns > 0 and self._paced_ticks > 0):
            return ahead if ahead <= _DROPOUT_MAX else 0
        period_ns = self._paced_ns / self._paced
        sent_ns = step(packet.timestamp, self._newest.timestamp, 2**32) * self._paced_ns / self._paced_ticks
        # The newest packet may itself have been late, after a stall.
        agrees = -_SLACK_NS - gap_ns / 4 < sent_ns - gap_ns < _SLACK_NS + gap_ns / 4 + self._stall_ns
        due = sent_ns / period_ns
        if agrees and (laps := round((due - ahead) / _NUMBERS)) > 0 and abs(ahead + laps * _NUMBERS - due) < due / 200:
            return ahead + laps * _NUMBERS
        # Video sends a picture's packets at once, so its pace says little of a short span.
        is_bursty = ahead <= _DROPOUT_MAX and 4 * self._unticked > self._paced
        had_time = is_bursty or ahead * period_ns < 2 * (gap_ns + self._stall_ns) + _SLACK_NS
        kept_pace = abs(ahead * period_ns - gap_ns) < gap_ns / 50
        return ahead if ahead <= _MISORDER_MAX or kept_pace or (agrees and had_time) else 0

    def _go_on(self, packet: Arrival, ahead: int) -> None:
        gap_ns, ticks = packet.time_ns - self._newest.time_ns, (packet.timestamp - self._newest.timestamp) % 2**32
        if ahead == 1 and gap_ns < _SLACK_NS and ticks < 2**17:
            self._paced_ns += gap_ns
            self._paced_ticks += ticks
            self._paced += 1
            self._unticked += not ticks
        if gap_ns > self._stall_ns or self._highest > self._stalled_at + _DROPOUT_MAX:
            self._stall_ns, self._stalled_at = gap_ns, self._highest
        self._newest = packet
        self._highest += ahead
        self._seen = (self._seen << ahead | 1) & _REMEMBERED if ahead < _DROPOUT_MAX else 1
        self._count(packet, self._highest)

    def _is_misordered(self, packet: Arrival) -> bool:
        """A copy has the timestamp of its original, and a late packet one from just before the newest."""
        behind = -step(packet.sequence, self._highest)
        if not 0 <= behind <= _MISORDER_MAX:
            # Copies that trail the stream go on for a while after it has ended.
            return behind > 0 and self._last_copy is not None and 0 < self._highest - behind - self._last_copy < 10
        if self._seen >> behind & 1:
            return self._timestamps[(self._highest - behind) % _TIMESTAMPS_KEPT] == packet.timestamp
        return self._highest - behind >= self._lowest

    def _late(self, packet: Arrival) -> None:
        behind = -step(packet.sequence, self._highest)
        if not 0 <= behind < _DROPOUT_MAX or (behind > _MISORDER_MAX and self._highest - behind < self._lowest):
            self.strays += 1
        elif self._seen >> behind & 1:
            self.duplicates += 1
            self._last_copy = self._highest - behind if behind > _MISORDER_MAX else self._last_copy
        else:
            self._seen |= 1 << behind
            self._lowest = min(self._lowest, self._highest - behind)
            self.reordered += 1
            self._count(packet, self._highest - behind)

    def _doubt(self, packet: Arrival) -> None:
        self._doubts.append(packet)
        if packet.time_ns - self._doubts[0].time_ns > _DOUBT_NS or len(self._doubts) == _DOUBTS_MAX:
            self._decide()

    def _clear_doubts(self) -> None:
        while self._doubts:
            self._late(self._doubts.pop(0))

    def _are_old(self, doubts: list[Arrival]) -> bool:
        """Whether they have old numbers, and either fill the gaps or did not arrive as a sender would send them."""
        behinds = [-step(it.sequence, self._highest) for it in doubts]
        if not all(0 <= behind <= min(self._highest - self._lowest, _DROPOUT_MAX - 1) for behind in behinds):
            return False
        span_ns, usual_ns = doubts[-1].time_ns - doubts[0].time_ns, self._paced_ns / max(1, self._paced)
        is_burst = len(doubts) > 2 and 4 * span_ns < (len(doubts) - 1) * usual_ns
        return is_burst or doubts[0].time_ns < self._newest.time_ns or not any(self._seen >> it & 1 for it in behinds)

    def _decide(self) -> None:
        """Two new numbers in a row are a restart. What came before them belongs to the old ones."""
        if self._are_old(self._doubts):
            self._clear_doubts()
            return
        doubts, self._doubts = self._doubts, []
        pairs = [at for at in range(1, len(doubts)) if step(doubts[at].sequence, doubts[at - 1].sequence) == 1]
        if not pairs:
            *earlier, last = doubts
            for packet in earlier:
                self._late(packet)
            self._doubts = [last]
            return
        first = next(
            at for at, it in enumerate(doubts) if abs(step(it.sequence, doubts[pairs[0]].sequence)) <= _MISORDER_MAX
        )
        for packet in doubts[:first]:
            self._late(packet)
        self._expected += self._highest - self._lowest + 1
        self.restarts += 1
        self._restart()
        self._begin(doubts[first])
        for packet in doubts[first + 1 :]:
            self.add(packet)

    def finish(self) -> None:
        while len(self._doubts) > 1:
            self._decide()
        self._clear_doubts()
