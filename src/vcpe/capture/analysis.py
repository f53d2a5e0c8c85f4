"""Finding the RTP streams in a capture."""

from collections import Counter, defaultdict
from pathlib import Path

from vcpe.capture.datagrams import NETWORK_LAYERS, End, datagram_in
from vcpe.capture.files import Capture
from vcpe.capture.rtp import Arrivals, RtpStream, parse_header
from vcpe.model import Model
from vcpe.text import counted


class CaptureAnalysis(Model):
    packets: int
    streams: tuple[RtpStream, ...]
    warnings: tuple[str, ...]


def analyze(path: Path, clock_hz: int | None = None) -> CaptureAnalysis:
    """`clock_hz` is for the payload types that have no fixed clock."""
    capture = Capture(path)
    candidates: defaultdict[tuple[int, End, End], Arrivals] = defaultdict(Arrivals)
    unread: Counter[int] = Counter()
    for packet in capture:
        if packet.link_type not in NETWORK_LAYERS:
            unread[packet.link_type] += 1
        elif (datagram := datagram_in(packet)) and (header := parse_header(datagram.payload)):
            candidates[header.ssrc, datagram.source, datagram.destination].add(packet.time_ns, header)
    streams = [
        arrivals.summarise(ssrc, str(source), str(destination), clock_hz)
        for (ssrc, source, destination), arrivals in candidates.items()
        if arrivals.look_like_rtp
    ]
    warnings = capture.warnings + [
        f"Link type {kind} is not Ethernet, Linux cooked, loopback or raw IP. Left out: {counted(count, 'packet')}."
        for kind, count in unread.items()
    ]
    warnings += [
        f"0x{stream.ssrc:08X} has no jitter: the clock of type {stream.payload_type} is unknown. Give --clock-rate."
        for stream in streams
        if stream.clock_hz is None
    ]
    return CaptureAnalysis(packets=capture.count, streams=tuple(streams), warnings=tuple(warnings))
