"""The IP packet and the UDP datagram in a captured packet."""

import ipaddress
from collections.abc import Callable
from typing import Any, NamedTuple

import dpkt

from vcpe.capture.files import Packet


def _ip(data: bytes) -> Any:
    return dpkt.ip6.IP6(data) if data[0] >> 4 == 6 else dpkt.ip.IP(data)


def _ethernet(data: bytes) -> Any:
    return dpkt.ethernet.Ethernet(data).data


# By tcpdump's link types. Linux's cooked headers are made into Ethernet's, where dpkt also reads a VLAN tag.
NETWORK_LAYERS: dict[int, Callable[[bytes], Any]] = {
    1: _ethernet,
    113: lambda data: _ethernet(data[2:]),
    276: lambda data: _ethernet(bytes(12) + data[:2] + data[20:]),
    **dict.fromkeys((101, 228, 229), _ip),
    **dict.fromkeys((0, 108), lambda data: _ip(data[4:])),
}


class End(NamedTuple):
    address: bytes
    port: int

    def __str__(self) -> str:
        address = ipaddress.ip_address(self.address)
        return f"[{address}]:{self.port}" if address.version == 6 else f"{address}:{self.port}"


class Datagram(NamedTuple):
    source: End
    destination: End
    payload: bytes  # as much as was captured


def ip_in(packet: Packet) -> Any:
    """dpkt's IP or IP6, or None."""
    try:
        ip = NETWORK_LAYERS[packet.link_type](packet.data)
    # dpkt lets more than its own errors out of a malformed packet.
    except (dpkt.Error, KeyError, IndexError, AttributeError, RecursionError):
        return None
    return ip if isinstance(ip, dpkt.ip.IP | dpkt.ip6.IP6) else None


def ip_bytes(ip: Any) -> int:
    """By its header, because a capture may keep only the start of each packet. TSO can leave a zero there."""
    if isinstance(ip, dpkt.ip6.IP6):
        return int(40 + (ip.plen or len(ip.data)))
    return int(ip.len or len(ip))


def datagram_in(packet: Packet) -> Datagram | None:
    if (ip := ip_in(packet)) is None or not isinstance(udp := ip.data, dpkt.udp.UDP):
        return None
    return Datagram(End(ip.src, udp.sport), End(ip.dst, udp.dport), udp.data)
