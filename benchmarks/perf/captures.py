"""`vcpe analyze` beside tshark, on a made-up G.711 call over plain Ethernet."""

import functools
import random
import struct
import time
from pathlib import Path

import dpkt

from perf.rig import VCPE, Rig, output, peak_mb

PACKETS = 500_000
_PORT = 5004


@functools.cache
def _call(parent: Path, packets: int) -> Path:
    path, chance = parent / f"call-{packets}.pcap", random.Random(1)
    datagram = dpkt.udp.UDP(sport=_PORT, dport=_PORT, ulen=180, sum=1, data=bytes(172))
    ip = dpkt.ip.IP(src=bytes([198, 18, 0, 1]), dst=bytes([198, 18, 0, 2]), p=dpkt.ip.IP_PROTO_UDP, data=datagram)
    headers = bytes(dpkt.ethernet.Ethernet(data=ip))[:-172]
    with path.open("wb") as file:
        writer = dpkt.pcap.Writer(file)
        for number in range(packets):
            rtp = struct.pack("!BBHII160x", 0x80, 8, number % 2**16, 160 * number, 1)
            writer.writepkt(headers + rtp, 1.8e9 + 0.02 * number + chance.uniform(0, 0.005))
    return path


def _pps(*argv: object) -> float:
    began = time.monotonic()
    output(*argv)
    return PACKETS / (time.monotonic() - began)


def our_pps(rig: Rig) -> float:
    return _pps(VCPE, "analyze", _call(rig.folder, PACKETS))


def tshark_pps(rig: Rig) -> float:
    return _pps("tshark", "-r", _call(rig.folder, PACKETS), "-q", "-d", f"udp.port=={_PORT},rtp", "-z", "rtp,streams")


def our_peak_mb(packets: int, rig: Rig) -> float:
    return peak_mb(rig, VCPE, "analyze", _call(rig.folder, packets))
