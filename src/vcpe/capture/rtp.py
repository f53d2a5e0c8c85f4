"""Loss and jitter of one RTP stream, as RFC 3550 defines them."""

import struct

from vcpe.capture.datagrams import End
from vcpe.capture.jitter import Clock, ClockSource, Jitter, JitterMeter
from vcpe.capture.sdp import Clocks
from vcpe.capture.sequence import Arrival, Sequence
from vcpe.model import Model

# RFC 3551, section 6.
_CLOCK_HZ = {
    **dict.fromkeys((0, 3, 4, 5, 7, 8, 9, 12, 13, 15, 18), 8000),
    **{6: 16000, 10: 44100, 11: 44100, 16: 11025, 17: 22050},
    **dict.fromkeys((14, 25, 26, 28, 31, 32, 33, 34), 90000),
}
RTCP_TYPES = range(64, 96)  # RFC 5761, section 4
HEADER = struct.Struct("!BBHII")

Identity = tuple[int, tuple[bytes, int, bytes, int]]  # the SSRC, and both ends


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
    timestamp_resets: int
    clock_hz: int | None
    clock_source: ClockSource | None
    rtp_jitter_us: Jitter | None


class Receiver:
    """One SSRC's packets between two ends. Each payload type, such as DTMF's, keeps a time of its own."""

    def __init__(self, identity: Identity, first: Arrival, described: Clocks, given_hz: int | None) -> None:
        self._identity, self._described, self._given_hz = identity, described, given_hz
        self._meters: dict[int, JitterMeter] = {}
        self.sequence = Sequence(first, self._take, self._restart)

    def _known_clock(self, kind: int) -> Clock | None:
        if kind in _CLOCK_HZ:
            return _CLOCK_HZ[kind], "payload type"
        if self._given_hz:
            return self._given_hz, "given"
        return (hz, "SDP") if (hz := self._described.of(kind, self._identity[1])) else None

    def _take(self, packet: Arrival, number: int) -> None:
        if (meter := self._meters.get(kind := packet.payload_type)) is None:
            meter = self._meters[kind] = JitterMeter(
                lambda: self._known_clock(kind), lambda: (hz, "SDP") if (hz := self._described.of_any(kind)) else None
            )
        meter.add(packet.time_ns, packet.timestamp, number, packet.marked)

    def _restart(self) -> None:
        for meter in self._meters.values():
            meter.restart()

    def result(self) -> RtpStream:
        self.sequence.finish()
        kind, meter = max(self._meters.items(), key=lambda it: it[1].packets)
        jitter, (ssrc, ends), counts = meter.result_us(), self._identity, self.sequence
        return RtpStream(
            ssrc=ssrc,
            source=str(End(*ends[:2])),
            destination=str(End(*ends[2:])),
            payload_type=kind,
            received=counts.received,
            lost=counts.lost,
            duplicates=counts.duplicates,
            reordered=counts.reordered,
            restarts=counts.restarts,
            timestamp_resets=meter.resets,
            clock_hz=meter.clock[0] if meter.clock else None,
            clock_source=meter.clock[1] if meter.clock else None,
            rtp_jitter_us=jitter,
        )
