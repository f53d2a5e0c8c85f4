"""Proving from outside that a chain's functions work, since one that only passes frames would measure well."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from ipaddress import ip_interface

from vcpe import addresses
from vcpe.measure.tester import Trespass
from vcpe.records.measurement import Measurement, StreamResult
from vcpe.runtimes.running import Running
from vcpe.spec.campaign import DIRECTIONS
from vcpe.spec.functions import Firewall, Nat, Stateful, slowest_bps
from vcpe.spec.gates import Direction
from vcpe.spec.plan import Stream, Traffic
from vcpe.spec.read_streams import STREAMS_MAX
from vcpe.spec.units import HEADER_AND_FCS_BYTES, WIRE_OVERHEAD_BYTES, Rate
from vcpe.vnfs.shaper import burst_bytes
from vcpe.vnfs.stateful import denied_port

_SECONDS, _FEW_PPS = 0.5, 40
_UNOPENED_PORT = 9
_RATE_MARGIN = 1.05

Send = Callable[[Traffic], Measurement]


@dataclass(frozen=True)
class _Test:
    stream: Stream
    fault: Callable[[StreamResult], str | None]


def _must_block(direction: Direction, port: int, told: str) -> _Test:
    stream = Trespass(direction=direction, pps=_FEW_PPS, sizes=(64,), port=port)
    return _Test(stream, lambda seen: f"{seen.received} of {seen.sent} frames {told}." if seen.received else None)


def _must_translate(name: str, address: str) -> _Test:
    def fault(seen: StreamResult) -> str | None:
        found = f"come from {seen.opened_from}" if seen.opened_from else "do not arrive"
        return None if seen.opened_from == address else f"The NAT {name} has {address}, but the LAN's frames {found}."

    return _Test(Stream(direction="downstream", pps=_FEW_PPS, sizes=(64,)), fault)


def _must_hold(direction: Direction, rate_bps: int, size: int) -> _Test:
    bits = 8 * (size + WIRE_OVERHEAD_BYTES)

    def fault(seen: StreamResult) -> str | None:
        seconds = max(_SECONDS, seen.arrival_span_ns / 1e9)
        if seen.received * bits <= _RATE_MARGIN * rate_bps * seconds + 8 * burst_bytes(rate_bps) + bits:
            return None
        found, limit = (Rate(value=round(it, -4), unit="bps") for it in (seen.received * bits / seconds, rate_bps))
        return f"{found} passed {direction}, where a shaper allows {limit}."

    return _Test(Stream(direction=direction, pps=2 * rate_bps / bits, sizes=(size,)), fault)


def _tests(chain: Running) -> Iterator[_Test]:
    """From outside, one sees only the last NAT's address, and only the slowest shaper's rate."""
    placed = list(zip(chain.functions, addresses.routers(len(chain.functions)), strict=True))
    for own in (own for function, own in placed if isinstance(function, Firewall)):
        yield _must_block("upstream", denied_port(own), f"passed the firewall {own.name}, whose last rule denies them")
    if any(isinstance(function, Stateful) for function in chain.functions):
        yield _must_block("downstream", _UNOPENED_PORT, "reached the LAN on a flow that it had not opened")
    for own in [own for function, own in placed if isinstance(function, Nat)][-1:]:
        yield _must_translate(own.name, str(ip_interface(own.interfaces[-1].address).ip))


def _rate_tests(chain: Running) -> Iterator[_Test]:
    for direction in DIRECTIONS:
        if rate_bps := slowest_bps(chain.functions, direction):
            yield _must_hold(direction, rate_bps, chain.mtu + HEADER_AND_FCS_BYTES)


def _try_together(tests: Sequence[_Test], drain_s: float, send: Send) -> Iterator[str]:
    seen = send(Traffic(streams=tuple(it.stream for it in tests), warmup_s=0, duration_s=_SECONDS, drain_s=drain_s))
    for test, result in zip(tests, seen.streams, strict=True):
        if fault := test.fault(result) if result.sent else f"The tester could not send {result.direction}.":
            yield fault


def find_faults(chain: Running, send: Send) -> Iterator[str]:
    """A full shaper would block what a firewall let through, so the rates are tried afterwards."""
    tests = list(_tests(chain))
    for at in range(0, len(tests), STREAMS_MAX):
        yield from _try_together(tests[at : at + STREAMS_MAX], 0.3, send)
    if rates := list(_rate_tests(chain)):
        yield from _try_together(rates, _SECONDS + 0.2, send)
