"""The first layer of a captured packet, by its link type. dpkt dissects what it knows of the rest."""

import struct
from collections.abc import Callable
from typing import Any

import dpkt

from vcpe.capture.files import Packet

# dpkt lets more than its own errors out of a malformed packet.
MALFORMED = (dpkt.Error, struct.error, KeyError, IndexError, AttributeError, RecursionError)
_NFLOG_PAYLOAD = 9


def ip(data: bytes) -> Any:
    return {4: dpkt.ip.IP, 6: dpkt.ip6.IP6}[data[0] >> 4](data)


def ethernet(data: bytes) -> Any:
    return dpkt.ethernet.Ethernet(data)


def of_ether_type(ether_type: int, data: bytes) -> Any:
    """Behind a made-up Ethernet header, since only there does dpkt read VLAN tags and MPLS labels."""
    return ethernet(bytes(12) + ether_type.to_bytes(2) + data)


def _nflog(data: bytes) -> Any:
    """Attributes in the byte order of the host that logged them. No type is above 255, which tells that order."""
    at, order = 4, "<" if data[6] else ">"
    while True:
        length, kind = struct.unpack_from(f"{order}HH", data, at)
        if kind == _NFLOG_PAYLOAD:
            return ip(data[at + 4 : at + length])
        at += max(4, (length + 3) // 4 * 4)


# By tcpdump's link types. Raw IP has had several numbers.
LINKS: dict[int, Callable[[bytes], Any]] = {
    1: ethernet,
    113: lambda data: of_ether_type(dpkt.sll.SLL(data[:16]).ethtype, data[16:]),
    276: lambda data: of_ether_type(dpkt.sll2.SLL2(data[:20]).ethtype, data[20:]),
    239: _nflog,
    **dict.fromkeys((12, 14, 101, 228, 229), ip),
    **dict.fromkeys((0, 108), lambda data: ip(data[4:])),
}


def ip_within(layer: Any) -> Any:
    """dpkt's IP or IP6, or None."""
    while isinstance(layer, dpkt.Packet) and not isinstance(layer, dpkt.ip.IP | dpkt.ip6.IP6):
        layer = layer.data
    return layer if isinstance(layer, dpkt.Packet) else None


def outer_ip(packet: Packet) -> Any:
    try:
        return ip_within(LINKS[packet.link_type](packet.data))
    except MALFORMED:
        return None


def ip_bytes(header: Any) -> int:
    """By its header, because a capture may keep only the start of each packet. TSO can leave a zero there."""
    if isinstance(header, dpkt.ip6.IP6):
        return int(40 + (header.plen or len(header.data)))
    return int(header.len or len(header))
