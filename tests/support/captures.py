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
    "raw as OpenBSD has it": (14, lambda ip: ip),
    **{
        f"nflog {order}": (239, lambda ip, order=order: struct.pack(f"{order}B3xHH4xHH", 2, 5, 10, len(ip) + 4, 9) + ip)
        for order in "<>"
    },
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


def _ip(protocol, payload):
    return (
        struct.pack("!BxH4xBB2x", 0x45, 20 + len(payload), 64, protocol)
        + bytes([198, 18, 9, 1, 198, 18, 9, 2])
        + payload
    )


def _in_udp(port, payload):
    return _ip(17, struct.pack("!HHH2x", 50_000, port, len(payload) + 8) + payload)


def _on_ethernet(ip):
    return MACS + _ether_type(ip) + ip


def _framed(wrap):
    return lambda frame: _on_ethernet(wrap(frame))


def _of_ip(wrap):
    """What carries only IP gets a frame that has none in a plain tunnel first."""

    def wrapped(frame):
        is_ip = frame[12:14] in (b"\x08\x00", b"\x86\xdd")
        return wrap(frame[14:] if is_ip else _ip(47, b"\0\0\x65\x58" + frame))

    return wrapped


def _gtp(ip):
    """With a PDU session container, as in 5G."""
    return _in_udp(2152, struct.pack("!BBHI3xB", 0x34, 0xFF, len(ip) + 8, 7, 0x85) + b"\1\x10\x09\0" + ip)


def _pppoe(ip):
    return MACS + b"\x88\x64" + struct.pack("!BBHHH", 0x11, 0, 9, len(ip) + 2, 0x21 if ip[0] >> 4 == 4 else 0x57) + ip


_LABELS = b"\0\1\0\x40\0\1\x11\x40"
# Each makes an Ethernet frame of an Ethernet frame.
WRAPPERS = {
    "VXLAN": _framed(lambda it: _in_udp(4789, b"\x08\0\0\0\0\0\7\0" + it)),
    "Geneve": _framed(lambda it: _in_udp(6081, b"\2\0\x65\x58\0\0\7\0" + b"\1\2\x70\1\0\0\0\0" + it)),
    "GRE": _of_ip(_framed(lambda it: _ip(47, b"\x20\0" + _ether_type(it) + b"\0\0\0\7" + it))),
    "ERSPAN I": _framed(lambda it: _ip(47, b"\0\0\x88\xbe" + it)),
    "ERSPAN II": _framed(lambda it: _ip(47, b"\x10\0\x88\xbe\0\0\0\1\x10\0\0\1\0\0\0\0" + it)),
    "ERSPAN III": _framed(lambda it: _ip(47, b"\x10\0\x22\xeb\0\0\0\1\x20" + bytes(10) + b"\1" + bytes(8) + it)),
    "GTP-U": _of_ip(_framed(_gtp)),
    "IP in IP": _of_ip(_framed(lambda it: _ip(4 if it[0] >> 4 == 4 else 41, it))),
    "MPLS": _of_ip(lambda it: MACS + b"\x88\x47" + _LABELS + it),
    "a pseudowire": lambda it: MACS + b"\x88\x47" + _LABELS + bytes(4) + it,
    "PPPoE": _of_ip(_pppoe),
    "TZSP": _framed(lambda it: _in_udp(37008, b"\1\0\0\1\0\x29\2\0\1\1" + it)),
    "a VLAN": lambda it: it[:12] + b"\x81\0\0\5" + it[12:],
}


def wrapped_pcap(packets, stacks):
    """The packets once in each stack of wrappers, with its number for their SSRC."""
    records = []
    for ssrc, names in enumerate(stacks):
        for time_ns, ip in packets:
            frame = _on_ethernet(ip.replace(b"\0\0\xca\xfe", ssrc.to_bytes(4)))
            for name in reversed(names):
                frame = WRAPPERS[name](frame)
            records.append(struct.pack("<IIII", *divmod(time_ns, 10**9), len(frame), len(frame)) + frame)
    return pcap([]) + b"".join(records)
