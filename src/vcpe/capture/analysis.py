"""Finding the RTP streams in a capture, and accounting for every other packet."""

from collections import Counter, OrderedDict
from collections.abc import Iterator
from pathlib import Path

from vcpe.capture import sdp
from vcpe.capture.datagrams import Datagram, Other, contents
from vcpe.capture.files import Capture
from vcpe.capture.rtp import HEADER, RTCP_TYPES, Identity, Receiver, RtpStream
from vcpe.capture.sequence import Arrival, step
from vcpe.model import Model
from vcpe.text import counted

# A quarter of all datagrams begin as RTP does, so those that wait for a second in a row must be bounded.
_CANDIDATES_MAX, _PACKETS_ON_PROBATION = 50_000, 64
_OTHER_UDP = "UDP that is neither RTP nor a known tunnel"
_CUT_UDP = "UDP that is too short for RTP, or was cut by the snap length"


class CaptureAnalysis(Model):
    packets: int
    streams: tuple[RtpStream, ...]
    other_packets: dict[str, int]  # by what they are
    not_understood: dict[str, int]  # by why
    warnings: tuple[str, ...]


class _Sorter:
    def __init__(self, given_hz: int | None) -> None:
        self._given_hz, self._clocks = given_hz, sdp.Clocks()
        self._candidates: OrderedDict[Identity, list[Arrival]] = OrderedDict()
        self.receivers: dict[Identity, Receiver] = {}
        self.others: Counter[str] = Counter()
        self.unknown: Counter[str] = Counter()

    def add(self, time_ns: int, found: Datagram | Other) -> None:
        if isinstance(found, Other):
            (self.others if found.is_understood else self.unknown)[found.kind] += 1
            self._read_sdp(found.text)
        elif (
            len(payload := found.payload) >= HEADER.size
            and payload[0] >> 6 == 2
            and payload[1] & 0x7F not in RTCP_TYPES
        ):
            _, second, sequence, timestamp, ssrc = HEADER.unpack_from(payload)
            packet = Arrival(time_ns, second > 0x7F, second & 0x7F, sequence, timestamp)
            if receiver := self.receivers.get(identity := (ssrc, found.ends)):
                receiver.sequence.add(packet)
            else:
                self._on_probation(identity, packet)
        else:
            self._add_other_udp(payload)

    def _read_sdp(self, text: bytes) -> None:
        if sdp.MARK in text:
            self._clocks.read(text)

    def _add_other_udp(self, payload: bytes) -> None:
        self._read_sdp(payload)
        if len(payload) >= 8 and payload[0] >> 6 == 2 and payload[1] & 0x7F in RTCP_TYPES:
            self.others["RTCP"] += 1
        elif b"SIP/2.0" in payload.partition(b"\n")[0]:
            self.others["SIP"] += 1
        else:
            self.unknown[_CUT_UDP if len(payload) < HEADER.size else _OTHER_UDP] += 1

    def _on_probation(self, identity: Identity, packet: Arrival) -> None:
        """RFC 3550's: a stream has shown itself when two of its packets have consecutive numbers."""
        earlier = self._candidates.setdefault(identity, [])
        if earlier and step(packet.sequence, earlier[-1].sequence) == 1:
            first, *rest = [*self._candidates.pop(identity), packet]
            receiver = self.receivers[identity] = Receiver(identity, first, self._clocks, self._given_hz)
            for each in rest:
                receiver.sequence.add(each)
            return
        earlier.append(packet)
        if len(earlier) > _PACKETS_ON_PROBATION:
            del earlier[0]
            self.unknown[_OTHER_UDP] += 1
        if len(self._candidates) > _CANDIDATES_MAX:
            self.unknown[_OTHER_UDP] += len(self._candidates.popitem(last=False)[1])

    def finish(self) -> list[RtpStream]:
        streams = [receiver.result() for receiver in self.receivers.values()]
        self.unknown[_OTHER_UDP] += sum(map(len, self._candidates.values()))
        self.unknown["RTP with a stray number"] += sum(it.sequence.strays for it in self.receivers.values())
        return streams


def _notes(stream: RtpStream) -> Iterator[str]:
    name = f"0x{stream.ssrc:08X}"
    if stream.clock_hz is None:
        yield f"{name} has no jitter: the clock of type {stream.payload_type} is unknown. Give --clock-rate."
    if stream.timestamp_resets:
        yield f"{name} had {counted(stream.timestamp_resets, 'timestamp reset')}, which its jitter leaves out."


def analyze(path: Path, clock_hz: int | None = None) -> CaptureAnalysis:
    """`clock_hz` is for the payload types that have no fixed clock."""
    capture, sorter = Capture(path), _Sorter(clock_hz)
    for packet in capture:
        sorter.add(packet.time_ns, contents(packet))
    streams, unknown = sorter.finish(), dict((+sorter.unknown).most_common())
    warnings = [
        *capture.warnings,
        *(f"Not understood: {counted(count, 'packet')}, {reason}." for reason, count in unknown.items()),
        *(note for stream in streams for note in _notes(stream)),
    ]
    return CaptureAnalysis(
        packets=capture.count,
        streams=tuple(streams),
        other_packets=dict(sorter.others.most_common()),
        not_understood=unknown,
        warnings=tuple(warnings),
    )
