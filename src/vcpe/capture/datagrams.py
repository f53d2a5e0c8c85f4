"""What a captured packet carries, behind any wrappers: a UDP datagram, something else, or what is not understood."""

import ipaddress
import struct
from typing import Any, NamedTuple

from dpkt import ethernet, gre, ip, ip6, ppp, pppoe, tcp, udp

from vcpe.capture import links, tunnels
from vcpe.capture.files import Packet

_PLAIN = struct.Struct("!12x3sxH2xHxB2x4s4sHH4x")
_LAYERS_MAX = 64
_DAMAGED = "cut short or damaged"
_TAGS = (ethernet.ETH_TYPE_8021Q, ethernet.ETH_TYPE_8021AD, ethernet.ETH_TYPE_QINQ1, ethernet.ETH_TYPE_QINQ2)
_PPP_MPLS, _MPLS_IN_IP = 0x0281, 137
_IP = (ip.IP, ip6.IP6)
_WRAPPERS = (ethernet.Ethernet, gre.GRE, pppoe.PPPoE, ppp.PPP)
# What carries no RTP, and has no dissector in dpkt.
_ETHER_TYPES = {0x88CC: "LLDP", 0x8809: "LACP", 0x888E: "EAPOL", 0x88F7: "PTP", 0x8863: "PPPoE's control"}


class End(NamedTuple):
    address: bytes
    port: int

    def __str__(self) -> str:
        address = ipaddress.ip_address(self.address)
        return f"[{address}]:{self.port}" if address.version == 6 else f"{address}:{self.port}"


class Datagram(NamedTuple):
    ends: tuple[bytes, int, bytes, int]  # the source's address and port, and the destination's
    payload: bytes  # as much as was captured


class Other(NamedTuple):
    kind: str
    is_understood: bool = True
    text: bytes = b""  # of TCP, which may carry SIP


def contents(packet: Packet) -> Datagram | Other:
    if packet.link_type == 1 and (plain := _plain(packet.data)):
        return plain
    if (link := links.LINKS.get(packet.link_type)) is None:
        return Other(f"of link type {packet.link_type}, which is not read", False)
    try:
        return _innermost(link(packet.data))
    except links.MALFORMED:
        return Other(_DAMAGED, False)


def _plain(frame: bytes) -> Datagram | None:
    """Most packets are whole UDP datagrams in IPv4 on Ethernet, where dpkt would take two thirds of our time."""
    if len(frame) <= _PLAIN.size:
        return None
    begins, length, fragment, protocol, source, destination, sport, dport = _PLAIN.unpack_from(frame)
    if (begins, fragment & 0x1FFF, protocol) != (b"\x08\0\x45", 0, ip.IP_PROTO_UDP) or length <= 28:
        return None
    may_be_tunnel = sport in tunnels.BY_UDP_PORT or dport in tunnels.BY_UDP_PORT or frame[_PLAIN.size] == 0x08
    return None if may_be_tunnel else Datagram((source, sport, destination, dport), frame[_PLAIN.size : 14 + length])


def _innermost(layer: Any) -> Datagram | Other:
    carrier = None  # the last IP header
    for _ in range(_LAYERS_MAX):
        if isinstance(layer, _IP):
            carrier, layer = layer, _unread_in_ip(layer) if isinstance(layer.data, bytes) else layer.data
        elif isinstance(layer, _WRAPPERS):
            layer = _unread_in_wrapper(layer) if isinstance(layer.data, bytes) else layer.data
        elif not (isinstance(layer, udp.UDP) and carrier is not None):
            return layer if isinstance(layer, Other) else _other(layer)
        elif (inside := _tunnelled(layer)) is None:
            return Datagram((carrier.src, layer.sport, carrier.dst, layer.dport), layer.data)
        else:
            layer = inside
    return Other(_DAMAGED, False)


def _tunnelled(datagram: Any) -> Any:
    """RTP may be on a tunnel's port by chance, and VXLAN on any."""
    data = datagram.data
    unwrap = tunnels.BY_UDP_PORT.get(datagram.dport) or tunnels.BY_UDP_PORT.get(datagram.sport)
    if not (unwrap or data.startswith(b"\x08\0\0\0")):
        return None
    try:
        inside = (unwrap or tunnels.vxlan)(data)
    except links.MALFORMED:
        return None
    may_be_rtp = not unwrap or data[0] >> 6 == 2
    return None if may_be_rtp and links.ip_within(inside) is None else inside


def _other(layer: Any) -> Other:
    if isinstance(layer, tcp.TCP):
        return Other("TCP", text=layer.data)
    name = type(layer).__name__
    return Other("encrypted by IPsec", False) if name == "ESP" else Other(name)


def _unread_in_ip(header: Any) -> Any:
    """The next layer, or why there is none."""
    fragment = getattr(header, "extension_hdrs", {}).get(ip.IP_PROTO_FRAGMENT)
    if getattr(header, "offset", 0) or getattr(fragment, "frag_off", 0):
        return Other("later IP fragments")
    if not hasattr(header, "p"):
        return Other("encrypted by IPsec", False)
    if header.p == _MPLS_IN_IP:
        return links.of_ether_type(ethernet.ETH_TYPE_MPLS, header.data)
    known = header.p in (ip.IP_PROTO_UDP, ip.IP_PROTO_TCP, ip.IP_PROTO_GRE, ip.IP_PROTO_IPIP, ip.IP_PROTO_IP6)
    return Other(_DAMAGED if known else f"of IP protocol {header.p}", False)


def _unread_in_wrapper(layer: Any) -> Any:
    if isinstance(layer, gre.GRE):
        return tunnels.inside_gre(layer)
    if isinstance(layer, ppp.PPP) and layer.p == _PPP_MPLS:
        return links.of_ether_type(ethernet.ETH_TYPE_MPLS, layer.data)
    if not isinstance(layer, ethernet.Ethernet):
        is_ip = getattr(layer, "p", None) in (ppp.PPP_IP, ppp.PPP_IP6)
        return Other(_DAMAGED, False) if is_ip else Other("PPPoE's control")
    kind = layer.vlan_tags[-1].type if hasattr(layer, "vlan_tags") else layer.type
    if kind != layer.type and kind in (*_TAGS, ethernet.ETH_TYPE_MPLS, ethernet.ETH_TYPE_MPLS_MCAST):
        return links.of_ether_type(kind, layer.data)
    if kind in _ETHER_TYPES:
        return Other(_ETHER_TYPES[kind])
    is_ip = kind in (ethernet.ETH_TYPE_IP, ethernet.ETH_TYPE_IP6, ethernet.ETH_TYPE_MPLS)
    return Other(_DAMAGED if is_ip else f"of EtherType 0x{kind:04x}", False)
