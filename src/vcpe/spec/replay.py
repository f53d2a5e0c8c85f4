"""A frame profile from a capture: the sizes and times of its busiest flow."""

import itertools
from collections import defaultdict
from pathlib import Path

from vcpe.capture.files import Capture
from vcpe.capture.links import ip_bytes, outer_ip
from vcpe.errors import InputError
from vcpe.spec.units import FRAME_BYTES, Frame

SUFFIXES = (".pcap", ".pcapng", ".cap", ".gz")
FRAMES_MAX = 4096  # the tester's SIZES_MAX
_PACKETS_READ_MAX = 50_000
_ETHERNET_BYTES = 18


def replay_frame(path: Path) -> Frame:
    """A flow is one direction between two addresses. Raises ValueError, as the other parsers of a frame do."""
    flows: defaultdict[tuple[bytes, bytes], list[tuple[int, int]]] = defaultdict(list)
    capture = Capture(path)
    try:
        for packet in itertools.islice(capture, _PACKETS_READ_MAX):
            if (ip := outer_ip(packet)) is not None:
                flows[ip.src, ip.dst].append((packet.time_ns, max(ip_bytes(ip) + _ETHERNET_BYTES, FRAME_BYTES[0])))
    except InputError as error:
        raise ValueError(str(error)) from None
    if capture.warnings:
        raise ValueError(f"{path}: {capture.warnings[0].partition('. ')[0]}. Save its whole packets with editcap.")
    busiest = sorted(flows[max(flows, key=lambda ends: len(flows[ends]))])[:FRAMES_MAX] if flows else []
    if len(busiest) < 2 or busiest[0][0] == busiest[-1][0]:
        raise ValueError(f"{path}: holds no IP flow with two packets at different times. Capture for longer.")
    if (largest := max(size for _, size in busiest)) > FRAME_BYTES[-1]:
        raise ValueError(f"{path}: holds a frame of {largest:,} bytes. Capture with GRO and TSO off.")
    return Frame(
        name=path.name,
        sizes=tuple(size for _, size in busiest),
        offsets_ns=tuple(time_ns - busiest[0][0] for time_ns, _ in busiest),
    )
