"""Loss and jitter of one RTP stream, as RFC 3550 defines them."""

import itertools
import statistics
import struct
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from vcpe.model import Model

# RFC 3551, section 6.
_CLOCK_HZ = {
    **dict.fromkeys((0, 3, 4, 5, 7, 8, 9, 12, 13, 15, 18), 8000),
    **{6: 16000, 10: 44100, 11: 44100, 16: 11025, 17: 22050},
    **dict.fromkeys((14, 25, 26, 28, 31, 32, 33, 34), 90000),
}
_USUAL_HZ = (8000, 16000, 24000, 32000, 44100, 48000, 90000)
_RTCP_TYPES = range(64, 96)  # RFC 5761, section 4
_DROPOUT_MAX = 3000  # RFC 3550, appendix A.1

ClockSource = Literal["payload type", "given", "estimated"]


class Header(NamedTuple):
    payload_type: int
    sequence: int
    timestamp: int
    ssrc: int


class Jitter(Model):
    mean: float
    max: float


class RtpStream(Model):
    ssrc: int
    source: str
    destination: str
    payload_type: int  # its most frequent one
    received: int  # distinct packets
    lost: int
    duplicates: int
    reordered: int
    restarts: int
    clock_hz: int | None
    clock_source: ClockSource | None
    rtp_jitter_us: Jitter | None


def parse_header(payload: bytes) -> Header | None:
    if len(payload) < 12 or payload[0] >> 6 != 2 or payload[1] & 0x7F in _RTCP_TYPES:
        return None
    return Header(payload[1] & 0x7F, *struct.unpack_from("!HII", payload, 2))


def _step(later: int, earlier: int, bits: int) -> int:
    """The nearest way round a counter that wraps."""
    half = 1 << bits - 1
    return (later - earlier + half) % (2 * half) - half


class Arrivals:
    """One SSRC's packets between two ends, in the capture's order."""

    def __init__(self) -> None:
        self._times_ns, self._timestamps = array("q"), array("L")
        self._sequences, self._types = array("H"), array("B")

    def add(self, time_ns: int, header: Header) -> None:
        self._times_ns.append(time_ns)
        self._timestamps.append(header.timestamp)
        self._sequences.append(header.sequence)
        self._types.append(header.payload_type)

    @property
    def look_like_rtp(self) -> bool:
        """A quarter of all datagrams begin as RTP does, but few count up: RFC 3550's probation."""
        return any(_step(later, earlier, 16) == 1 for earlier, later in itertools.pairwise(self._sequences))

    def _runs(self) -> Iterator[dict[int, int]]:
        """Between restarts of the sequence: the index of each distinct packet, by its unwrapped number."""
        run: dict[int, int] = {}
        highest = self._sequences[0]
        for index, sequence in enumerate(self._sequences):
            step = _step(sequence, highest, 16)
            if abs(step) > _DROPOUT_MAX:
                yield run
                run, highest, step = {}, sequence, 0
            run.setdefault(highest + step, index)
            highest += max(step, 0)
        yield run

    def _changes(self, runs: list[dict[int, int]], payload_type: int) -> list[tuple[int, int]]:
        """Nanoseconds and ticks from each packet to the next. Another type, such as DTMF's, keeps another time."""
        return [
            (self._times_ns[b] - self._times_ns[a], _step(self._timestamps[b], self._timestamps[a], 32))
            for run in runs
            for a, b in itertools.pairwise(index for index in run.values() if self._types[index] == payload_type)
        ]

    def summarise(self, ssrc: int, source: str, destination: str, given_hz: int | None) -> RtpStream:
        runs, ((payload_type, _),) = list(self._runs()), Counter(self._types).most_common(1)
        received, changes = sum(map(len, runs)), self._changes(runs, payload_type)
        clock_hz, clock_source = _clock(payload_type, given_hz, changes)
        return RtpStream(
            ssrc=ssrc,
            source=source,
            destination=destination,
            payload_type=payload_type,
            received=received,
            lost=sum(max(run) - min(run) + 1 for run in runs) - received,
            duplicates=len(self._sequences) - received,
            reordered=sum(a < b for run in runs for a, b in zip(run, itertools.accumulate(run, max), strict=True)),
            restarts=len(runs) - 1,
            clock_hz=clock_hz,
            clock_source=clock_source,
            rtp_jitter_us=_jitter(changes, clock_hz) if clock_hz and changes else None,
        )


def _clock(
    payload_type: int, given_hz: int | None, changes: Sequence[tuple[int, int]]
) -> tuple[int | None, ClockSource | None]:
    if payload_type in _CLOCK_HZ:
        return _CLOCK_HZ[payload_type], "payload type"
    if given_hz:
        return given_hz, "given"
    span_s, ticks = sum(ns for ns, _ in changes) / 1e9, sum(ticks for _, ticks in changes)
    fitting = [hz for hz in _USUAL_HZ if span_s >= 1 and abs(ticks / span_s / hz - 1) < 0.04]
    return (fitting[0], "estimated") if fitting else (None, None)


def _jitter(changes: Sequence[tuple[int, int]], clock_hz: int) -> Jitter:
    transit_changes_us = (abs(ns / 1e3 - ticks * 1e6 / clock_hz) for ns, ticks in changes)
    _, *values = itertools.accumulate(transit_changes_us, lambda j, d: j + (d - j) / 16, initial=0.0)
    return Jitter(mean=round(statistics.fmean(values), 3), max=round(max(values), 3))
