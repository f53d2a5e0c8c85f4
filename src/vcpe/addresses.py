"""The addresses and routes of a chain, the same for every kind of router.

Segment k is 198.18.k.0/24 (RFC 2544's range). Its LAN-side end is .1 and its WAN-side end is .2.
The tester holds the first end of the first segment and the last end of the last one.
"""

from typing import Literal

from vcpe.model import Model

Side = Literal["lan", "wan"]
SIDES: tuple[Side, ...] = ("lan", "wan")


class Interface(Model):
    side: Side
    segment: int
    address: str  # with its prefix length
    mac: str


class Route(Model):
    network: str
    gateway: str


class Addressing(Model):
    name: str
    interfaces: tuple[Interface, ...]
    routes: tuple[Route, ...]


class Endpoint(Model):
    """What the tester needs to know about one end of the chain."""

    side: Side
    address: str
    gateway: str
    vlan: int | None = None


def _address(segment: int, end: int) -> str:
    return f"198.18.{segment}.{end}"


def network(segment: int) -> str:
    return f"{_address(segment, 0)}/24"


def _interface(side: Side, segment: int, end: int) -> Interface:
    mac = f"02:00:c6:12:{segment:02x}:{end:02x}"
    return Interface(side=side, segment=segment, address=f"{_address(segment, end)}/24", mac=mac)


def routers(count: int) -> list[Addressing]:
    return [
        Addressing(
            name=f"r{number}",
            interfaces=(_interface("lan", number - 1, 2), _interface("wan", number, 1)),
            routes=tuple(
                Route(
                    network=network(segment),
                    gateway=_address(number - 1, 1) if segment < number else _address(number, 2),
                )
                for segment in range(count + 1)
                if segment not in (number - 1, number)
            ),
        )
        for number in range(1, count + 1)
    ]


def endpoints(router_count: int) -> tuple[Endpoint, Endpoint]:
    return (
        Endpoint(side="lan", address=_address(0, 1), gateway=_address(0, 2)),
        Endpoint(side="wan", address=_address(router_count, 2), gateway=_address(router_count, 1)),
    )


def port_name(router: str, side: Side) -> str:
    return f"{router}-{side}"


def port_key(given: str) -> str:
    """A PCI address has several spellings. An interface's name has one."""
    return given if ":" not in given else given.lower() if given.count(":") == 2 else f"0000:{given.lower()}"
