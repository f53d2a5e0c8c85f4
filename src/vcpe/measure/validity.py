"""Whether a trial says anything about the device. Loss in the device does not make it invalid."""

from vcpe.measure.tester import Measurement, StreamResult
from vcpe.text import counted

MISSED_SLOTS_MAX = 0.01
CLOCK_STEP_MAX_NS = 5_000
ATTEMPTS_MAX = 3


def invalid_reasons(measurement: Measurement) -> list[str]:
    """Empty for a valid trial."""
    ports = measurement.ports.items()
    if silent := [side for side, port in ports if not port.resolved]:
        return [f"the {side.upper()} gateway did not answer ARP" for side in silent]
    reasons = [
        f"the tester dropped {counted(port.dropped, 'frame')} at its own {side.upper()} port"
        for side, port in ports
        if port.dropped
    ]
    if abs(measurement.clock_step_ns) > CLOCK_STEP_MAX_NS:
        reasons.append(f"the clock was stepped by {measurement.clock_step_ns / 1000:,.0f} µs")
    for stream in measurement.streams:
        reasons += [f"{stream.direction}: {reason}" for reason in _stream_reasons(stream)]
    return reasons


def _stream_reasons(stream: StreamResult) -> list[str]:
    reasons = []
    missed = stream.skipped + stream.send_failures
    if missed > MISSED_SLOTS_MAX * stream.slots:
        verb = "skipped" if stream.skipped >= stream.send_failures else "failed to send in"
        reasons.append(f"the tester {verb} {missed / stream.slots:.1%} of its send slots")
    if stream.negative_delays:
        reasons.append(f"{counted(stream.negative_delays, 'frame')} had a negative delay")
    if not stream.received:
        reasons.append("nothing was received")
    return reasons
