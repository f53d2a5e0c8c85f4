"""The addresses and routes of a chain, the same for every kind of router.

Segment k is 198.18.k.0/24 (RFC 2544's range), and with IPv6 also 2001:2:0:k::/64 (RFC 5180's).
Its LAN-side end is address 1 and its WAN-side end is address 2.
The tester holds the first end of the first segment and the last end of the last one.
Every tenant has the same addresses, on VLANs of its own.
"""

from ipaddress import ip_address
from typing import Literal

from vcpe.model import Model

Side = Literal["lan", "wan"]
SIDES: tuple[Side, ...] = ("lan", "wan")
FIRST_VLANS: dict[Side, int] = {"lan": 1001, "wan": 2001}  # on the cables, where there are several tenants
_INNER_VLANS, _INNER_PER_TENANT = 3000, 16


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
    tenant: int = 1

    @property
    def has_ipv6(self) -> bool:
        return any(it.address6 for it in self.interfaces)


class Endpoint(Model):
    """What the tester needs to know about one end of the chain."""

    side: Side
    address: str
    gateway: str
    address6: str | None = None
    gateway6: str | None = None
    vlan: int | None = None  # the first tenant's; those of the others follow it
    opens_flows: bool = False  # only answers reach it


def _address(segment: int, end: int, version: int = 4) -> str:
    return f"198.18.{segment}.{end}" if version == 4 else str(ip_address(f"2001:2:0:{segment}::{end}"))


def _prefix(segment: int, end: int, version: int) -> str:
    return f"{_address(segment, end, version)}/{24 if version == 4 else 64}"


def network(segment: int, version: int = 4) -> str:
    return _prefix(segment, 0, version)


def _interface(side: Side, segment: int, end: int, ipv6: bool, tenant: int) -> Interface:
    mac, address6 = f"02:{tenant - 1:02x}:c6:12:{segment:02x}:{end:02x}", _prefix(segment, end, 6) if ipv6 else None
    return Interface(side=side, segment=segment, address=_prefix(segment, end, 4), mac=mac, address6=address6)


def routers(count: int, ipv6: bool = False, tenants: int = 1) -> list[Addressing]:
    """Each tenant has `count`, which are numbered on from those of the one before."""
    return [
        Addressing(
            name=f"r{(tenant - 1) * count + place}",
            tenant=tenant,
            interfaces=(_interface("lan", place - 1, 2, ipv6, tenant), _interface("wan", place, 1, ipv6, tenant)),
            routes=tuple(
                Route(
                    network=network(segment, version),
                    gateway=_address(place - 1, 1, version) if segment < place else _address(place, 2, version),
                )
                for version in ((4, 6) if ipv6 else (4,))
                for segment in range(count + 1)
                if segment not in (place - 1, place)
            ),
        )
        for tenant in range(1, tenants + 1)
        for place in range(1, count + 1)
    ]


def vlan(tenant: int, segment: int, router_count: int) -> int:
    """On the lab's own switch."""
    if segment in (0, router_count):
        return FIRST_VLANS["wan" if segment else "lan"] + tenant - 1
    return _INNER_VLANS + _INNER_PER_TENANT * (tenant - 1) + segment


def endpoint(side: Side, segment: int, own: int, gateway: int, ipv6: bool) -> Endpoint:
    six = {"address6": _address(segment, own, 6), "gateway6": _address(segment, gateway, 6)} if ipv6 else {}
    return Endpoint.model_validate(
        {"side": side, "address": _address(segment, own), "gateway": _address(segment, gateway), **six}
    )


def endpoints(router_count: int, stateful: bool = False, ipv6: bool = False) -> tuple[Endpoint, Endpoint]:
    lan = endpoint("lan", 0, 1, 2, ipv6).model_copy(update={"opens_flows": stateful})
    return lan, endpoint("wan", router_count, 2, 1, ipv6)


def port_name(router: str, side: Side) -> str:
    return f"{router}-{side}"


def port_key(given: str) -> str:
    """A PCI address has several spellings. An interface's name has one."""
    return given if ":" not in given else given.lower() if given.count(":") == 2 else f"0000:{given.lower()}"
