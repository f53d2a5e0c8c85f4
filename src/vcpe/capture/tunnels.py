"""The wrappers that dpkt has no dissector for. Each function gives the layer inside, or raises what MALFORMED lists."""

from collections.abc import Callable
from typing import Any

import dpkt
from dpkt.ethernet import ETH_TYPE_IP, ETH_TYPE_IP6, ETH_TYPE_MPLS, ETH_TYPE_TEB

from vcpe.capture.links import ethernet, ip, of_ether_type

_ERSPAN, _ERSPAN_3 = 0x88BE, 0x22EB
_GPE_TYPES = {1: ETH_TYPE_IP, 2: ETH_TYPE_IP6, 3: ETH_TYPE_TEB, 5: ETH_TYPE_MPLS}


def _require(holds: object) -> None:
    if not holds:
        raise dpkt.UnpackError


def _carried(ether_type: int, data: bytes) -> Any:
    return ethernet(data) if ether_type == ETH_TYPE_TEB else of_ether_type(ether_type, data)


def vxlan(data: bytes) -> Any:
    """RFC 7348. With the P flag it is VXLAN-GPE, which names what it carries."""
    _require(data[0] & 0x08)
    return _carried(_GPE_TYPES[data[3]] if data[0] & 0x04 else ETH_TYPE_TEB, data[8:])


def _geneve(data: bytes) -> Any:
    """RFC 8926."""
    _require(data[0] >> 6 == 0)
    return _carried(int.from_bytes(data[2:4]), data[8 + 4 * data[0] :])


def _gtp_u(data: bytes) -> Any:
    """A G-PDU of 3GPP TS 29.281. Each extension header ends in the next one's type."""
    _require(data[0] >> 4 == 3 and data[1] == 0xFF)
    at = 12 if data[0] & 0x07 else 8
    while data[0] & 0x04 and data[at - 1]:
        _require(data[at])
        at += 4 * data[at]
    return ip(data[at:])


def _tzsp(data: bytes) -> Any:
    """Of Ethernet. Tag 0 pads, tag 1 is the last, and each other has a length."""
    _require(data[0] == 1 and data[2:4] == b"\0\1")
    at = 4
    while data[at] != 1:
        at += 2 + data[at + 1] if data[at] else 1
    return ethernet(data[at + 1 :])


BY_UDP_PORT: dict[int, Callable[[bytes], Any]] = {
    **dict.fromkeys((4789, 4790, 8472), vxlan),
    6081: _geneve,
    2152: _gtp_u,
    37008: _tzsp,
    6635: lambda data: of_ether_type(ETH_TYPE_MPLS, data),
    4754: dpkt.gre.GRE,
}


def inside_gre(gre: Any) -> Any:
    """Where dpkt has left bytes. ERSPAN's first type has no header, and its third may have a second one."""
    if gre.p == _ERSPAN:
        return ethernet(gre.data[8 if gre.flags & dpkt.gre.GRE_SP else 0 :])
    if gre.p == _ERSPAN_3:
        inside = gre.data[20 if gre.data[11] & 1 else 12 :]
        return ip(inside) if gre.data[10] >> 2 & 0x1F == 2 else ethernet(inside)
    return of_ether_type(gre.p, gre.data)
