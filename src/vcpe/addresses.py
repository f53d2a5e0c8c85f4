"""The addresses and routes of a chain, the same for every kind of router.

Segment k is 198.18.k.0/24 (RFC 2544's range), and with IPv6 also 2001:2:0:k::/64 (RFC 5180's).
Its LAN-side end is address 1 and its WAN-side end is address 2.
The tester holds the first end of the first segment and the last end of the last one.
"""

from ipaddress import ip_address
from typing import Literal

from vcpe.model import Model

Side = Literal["lan", "wan"]
SIDES: tuple[Side, ...] = ("lan", "wan")


class Interface(Model):
    side: Side
    segment: int
    address: str  # with its prefix length
    mac: str
    address6: str | None = None


class Route(Model):
    network: str
    gateway: str


class Addressing(Model):
    name: str
    interfaces: tuple[Interface, ...]
    routes: tuple[Route, ...]

    @property
    def has_ipv6(self) -> bool:
        return any(it.address6 for it in self.interfaces)


class Endpoint(Model):
    """What the tester needs to know about one end of the chain."""

    side: Side
    address: str
    gateway: str
    vlan: int | None = None
    opens_flows: bool = False  # only answers reach it


def _address(segment: int, end: int, version: int = 4) -> str:
    return f"198.18.{segment}.{end}" if version == 4 else str(ip_address(f"2001:2:0:{segment}::{end}"))


def _prefix(segment: int, end: int, version: int) -> str:
    return f"{_address(segment, end, version)}/{24 if version == 4 else 64}"


def network(segment: int, version: int = 4) -> str:
    return _prefix(segment, 0, version)


def _interface(side: Side, segment: int, end: int, ipv6: bool) -> Interface:
    mac, address6 = f"02:00:c6:12:{segment:02x}:{end:02x}", _prefix(segment, end, 6) if ipv6 else None
    return Interface(side=side, segment=segment, address=_prefix(segment, end, 4), mac=mac, address6=address6)


def routers(count: int, ipv6: bool = False) -> list[Addressing]:
    return [
        Addressing(
            name=f"r{number}",
            interfaces=(_interface("lan", number - 1, 2, ipv6), _interface("wan", number, 1, ipv6)),
            routes=tuple(
                Route(
                    network=network(segment, version),
                    gateway=_address(number - 1, 1, version) if segment < number else _address(number, 2, version),
                )
                for version in ((4, 6) if ipv6 else (4,))
                for segment in range(count + 1)
                if segment not in (number - 1, number)
            ),
        )
        for number in range(1, count + 1)
    ]


def endpoints(router_count: int, stateful: bool = False) -> tuple[Endpoint, Endpoint]:
    return (
        Endpoint(side="lan", address=_address(0, 1), gateway=_address(0, 2), opens_flows=stateful),
        Endpoint(side="wan", address=_address(router_count, 2), gateway=_address(router_count, 1)),
    )


def port_name(router: str, side: Side) -> str:
    return f"{router}-{side}"


def port_key(given: str) -> str:
    """A PCI address has several spellings. An interface's name has one."""
    return given if ":" not in given else given.lower() if given.count(":") == 2 else f"0000:{given.lower()}"
