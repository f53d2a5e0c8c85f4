"""Proving from outside that a chain's functions work, since one that only passes frames would measure well."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from ipaddress import ip_interface
from typing import Any

from vcpe import addresses
from vcpe.measure.tester import Trespass
from vcpe.measure.validity import CHECK_VLANS, crossed
from vcpe.records.measurement import Measurement, StreamResult
from vcpe.runtimes.running import Running
from vcpe.spec.campaign import DIRECTIONS, IpVersion
from vcpe.spec.functions import Stateful, slowest_bps
from vcpe.spec.gates import Direction
from vcpe.spec.plan import Stream, Traffic
from vcpe.spec.read_streams import STREAMS_MAX
from vcpe.spec.units import HEADER_AND_FCS_BYTES, WIRE_OVERHEAD_BYTES, Rate, smallest_frame_bytes
from vcpe.vnfs.shaper import burst_bytes
from vcpe.vnfs.stateful import denied_port

_SECONDS, _FEW_PPS = 0.5, 40
_UNOPENED_PORT, _UNOPENED = 9, "reached the LAN on a flow that it had not opened"
_RATE_MARGIN = 1.05

Send = Callable[[Traffic], Measurement]


@dataclass(frozen=True)
class _Test:
    stream: Stream
    fault: Callable[[StreamResult], str | None]


def _few(ip: IpVersion) -> dict[str, Any]:
    return {"ip": ip, "pps": _FEW_PPS, "sizes": (smallest_frame_bytes(ip),)}


def _name(chain: Running, index: int, seen: StreamResult) -> str:
    return f"r{((seen.tenant or 1) - 1) * len(chain.functions) + index + 1}"


def _must_block(direction: Direction, ip: IpVersion, port: int, told: Callable[[StreamResult], str]) -> _Test:
    def fault(seen: StreamResult) -> str | None:
        return f"{seen.received} of {seen.sent}{' IPv6' * (ip == 6)} frames {told(seen)}." if seen.received else None

    return _Test(Trespass(direction=direction, port=port, **_few(ip)), fault)


def _must_deny(chain: Running, index: int, ip: IpVersion, port: int) -> _Test:
    told = "passed the firewall {}, whose last rule denies them"
    return _must_block("upstream", ip, port, lambda seen: told.format(_name(chain, index, seen)))


def _must_translate(chain: Running, index: int, address: str) -> _Test:
    def fault(seen: StreamResult) -> str | None:
        found = f"come from {seen.opened_from}" if seen.opened_from else "do not arrive"
        told = f"The NAT {_name(chain, index, seen)} has {address}, but the LAN's frames {found}."
        return None if seen.opened_from == address else told

    return _Test(Stream(direction="downstream", **_few(4)), fault)


def _must_hold(direction: Direction, ip: IpVersion, rate_bps: int, size: int) -> _Test:
    bits = 8 * (size + WIRE_OVERHEAD_BYTES)

    def fault(seen: StreamResult) -> str | None:
        seconds = max(_SECONDS, seen.arrival_span_ns / 1e9)
        if seen.received * bits <= _RATE_MARGIN * rate_bps * seconds + 8 * burst_bytes(rate_bps) + bits:
            return None
        found, limit = (Rate(value=round(it, -4), unit="bps") for it in (seen.received * bits / seconds, rate_bps))
        return f"{found}{' of IPv6' * (ip == 6)} passed {direction}, where a shaper allows {limit}."

    return _Test(Stream(direction=direction, ip=ip, pps=2 * rate_bps / bits, sizes=(size,)), fault)


def _tests(chain: Running) -> Iterator[_Test]:
    """From outside, one sees only the last NAT's address, and only the slowest shaper's rate."""
    own, kinds = addresses.routers(len(chain.functions)), [function.kind for function in chain.functions]
    for ip in chain.ip_versions:
        for index in (index for index, kind in enumerate(kinds) if kind == "firewall"):
            yield _must_deny(chain, index, ip, denied_port(own[index]))
        if any(isinstance(function, Stateful) for function in chain.functions):
            yield _must_block("downstream", ip, _UNOPENED_PORT, lambda _: _UNOPENED)
    for index in [index for index, kind in enumerate(kinds) if kind == "nat"][-1:]:
        yield _must_translate(chain, index, str(ip_interface(own[index].interfaces[-1].address).ip))


def _rate_tests(chain: Running, ip: IpVersion) -> Iterator[_Test]:
    for direction in DIRECTIONS:
        if rate_bps := slowest_bps(chain.functions, direction):
            yield _must_hold(direction, ip, rate_bps, chain.mtu + HEADER_AND_FCS_BYTES)


def _try_together(chain: Running, tests: Sequence[_Test], drain_s: float, send: Send) -> Iterator[str]:
    streams = tuple(it.stream for it in tests)
    seen = send(Traffic(streams=streams, warmup_s=0, duration_s=_SECONDS, drain_s=drain_s, tenants=chain.tenants))
    yield from (f"{it}. {CHECK_VLANS}" for it in crossed(seen))
    for test, result in zip([*tests] * chain.tenants, seen.streams, strict=True):
        if fault := test.fault(result) if result.sent else f"The tester could not send {result.direction}.":
            yield f"Tenant {result.tenant}: {fault}" if result.tenant else fault


def find_faults(chain: Running, send: Send) -> Iterator[str]:
    """A full shaper would block what a firewall let through, so the rates are tried afterwards."""
    tests = list(_tests(chain))
    for at in range(0, len(tests), STREAMS_MAX):
        yield from _try_together(chain, tests[at : at + STREAMS_MAX], 0.3, send)
    for rates in filter(None, (list(_rate_tests(chain, ip)) for ip in chain.ip_versions)):
        yield from _try_together(chain, rates, _SECONDS + 0.2, send)
