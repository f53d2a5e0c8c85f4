"""Whether a trial says anything about the device. Loss in the device, even of every frame, does not make it invalid."""

from vcpe.records.measurement import Measurement, PortResult, StreamResult
from vcpe.text import counted

MISSED_SLOTS_MAX = 0.01
CLOCK_STEP_MAX_NS = 5_000
ATTEMPTS_MAX = 3
RESOLVE_S = 4.0  # for a gateway to answer ARP
NO_ARP = "gateway did not answer ARP"
NO_ND = "gateway did not answer for IPv6"
CHECK_VLANS = "Check the VLANs of the switch's ports, and of any switch on the cables."
DIED = "the switch or a router died"


def invalid_reasons(measurement: Measurement) -> list[str]:
    """Empty for a valid trial."""
    if crossings := crossed(measurement):
        return crossings
    if measurement.fault:
        return [measurement.fault]
    if measurement.search:
        return []
    if silent := unanswered(measurement):
        return silent
    invalid, every = [part for part in measurement.intervals if part.invalid_reasons], len(measurement.intervals)
    if invalid and 2 * len(invalid) >= every:
        return [f"{len(invalid):,} of {counted(every, 'interval')} failed, first as {invalid[0].invalid_reasons[0]}"]
    return tester_reasons(measurement)


def unanswered(measurement: Measurement) -> list[str]:
    return [
        f"{_whose(it)} {side.upper()} {NO_ND if it.lacks_ipv6 else NO_ARP}"
        for side, it in measurement.ports.items()
        if not it.resolved
    ]


def _whose(port: PortResult) -> str:
    return f"tenant {port.silent_tenants[0]}'s" if port.silent_tenants else "the"


def crossed(measurement: Measurement) -> list[str]:
    return [
        f"{counted(it.crossed, 'frame')} of one tenant reached another's {side.upper()}"
        for side, it in measurement.ports.items()
        if it.crossed
    ]


def tester_reasons(measurement: Measurement) -> list[str]:
    """Where the tester itself fell short."""
    return port_reasons(measurement) + [
        f"{it.flow or it.way}: {reason}" for it in measurement.every_stream for reason in _stream_reasons(it)
    ]


def port_reasons(measurement: Measurement) -> list[str]:
    reasons = [
        f"the tester dropped {counted(port.dropped, 'frame')} at its own {side.upper()} port"
        for side, port in measurement.ports.items()
        if port.dropped
    ]
    if abs(measurement.clock_step_ns) > CLOCK_STEP_MAX_NS:
        reasons.append(f"the clock was stepped by {measurement.clock_step_ns / 1000:,.0f} µs")
    return reasons


def _stream_reasons(stream: StreamResult) -> list[str]:
    reasons = []
    missed = stream.skipped + stream.send_failures
    if missed > MISSED_SLOTS_MAX * stream.slots:
        verb = "skipped" if stream.skipped >= stream.send_failures else "failed to send in"
        reasons.append(f"the tester {verb} {missed / stream.slots:.1%} of its send slots")
    if stream.negative_delays:
        reasons.append(f"{counted(stream.negative_delays, 'frame')} had a negative delay")
    return reasons
