"""Made-up RTP calls, and capture files of them. A packet is its time in nanoseconds and its IP bytes."""

import ipaddress
import struct

START_NS = 1_800_000_000 * 10**9
MACS = bytes.fromhex("020000000001020000000002")


def _ether_type(ip):
    return b"\x08\x00" if ip[0] >> 4 == 4 else b"\x86\xdd"


LINKS = {
    "ethernet": (1, lambda ip: MACS + _ether_type(ip) + ip),
    "vlan": (1, lambda ip: MACS + b"\x81\x00\x00\x64" + _ether_type(ip) + ip),
    "two vlans": (1, lambda ip: MACS + b"\x88\xa8\x00\x05\x81\x00\x00\x64" + _ether_type(ip) + ip),
    "cooked": (113, lambda ip: struct.pack("!HHH8s", 0, 1, 6, MACS) + _ether_type(ip) + ip),
    "cooked 2": (276, lambda ip: _ether_type(ip) + struct.pack("!2xIHBB8s", 2, 1, 0, 6, MACS) + ip),
    "raw": (101, lambda ip: ip),
    "loopback": (0, lambda ip: struct.pack("<I", 2 if ip[0] >> 4 == 4 else 24) + ip),
}


def rtp(sequence, timestamp, payload_type=8):
    return struct.pack("!BBHII", 0x80, payload_type, sequence % 2**16, timestamp % 2**32, 0xCAFE) + bytes(160)


def udp(payload, address="198.18.0.1"):
    source = ipaddress.ip_address(address)
    ends, datagram = source.packed + (source + 1).packed, struct.pack("!HHH2x", 5004, 5006, len(payload) + 8) + payload
    if source.version == 6:
        return struct.pack("!IHBB", 6 << 28, len(datagram), 17, 64) + ends + datagram
    return struct.pack("!BxH4xBB2x", 0x45, 20 + len(datagram), 64, 17) + ends + datagram


def call(numbers, delays_ns=None, first=(0, 0), address="198.18.0.1", payload_type=8, ticks=160):
    """A packet every 20 ms. `first` is the sequence number and timestamp of packet 0."""
    return [
        (START_NS + n * 20_000_000 + delay, udp(rtp(first[0] + n, first[1] + n * ticks, payload_type), address))
        for n, delay in zip(numbers, delays_ns or [0] * len(numbers), strict=True)
    ]


def pcap(packets, link="ethernet", order="<"):
    kind, wrap = LINKS[link]
    frames = [(divmod(time_ns, 10**9), wrap(ip)) for time_ns, ip in packets]
    records = [struct.pack(f"{order}IIII", *time, len(frame), len(frame)) + frame for time, frame in frames]
    return struct.pack(f"{order}IHH8xII", 0xA1B23C4D, 2, 4, 65535, kind) + b"".join(records)


def pcapng(packets, link="ethernet", order="<", digits=9):
    def block(number, layout, *fields, data=b""):
        body = struct.pack(order + layout, *fields) + data + bytes(-len(data) % 4)
        return struct.pack(f"{order}II{len(body)}sI", number, len(body) + 12, body, len(body) + 12)

    kind, wrap = LINKS[link]
    blocks = [block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 1, 0, -1), block(1, "H2xI", 147, 0)]
    blocks.append(block(1, "H2xIHHB3x4x", kind, 0, 9, 1, digits))
    for time_ns, ip in packets:
        frame, ticks = wrap(ip), divmod(time_ns // 10 ** (9 - digits), 2**32)
        blocks.append(block(6, "IIIII", 1, *ticks, len(frame), len(frame), data=frame))
    return b"".join(blocks)
