import json

import pytest

from support.samples import PROBE, measurement, port, stream
from vcpe.measure.output import parse_result
from vcpe.measure.validity import invalid_reasons


@pytest.mark.parametrize("changes", [{}, {"skipped": 10}, {"lost": 900}, {"lost": 1000}, {"duplicates": 5}])
def test_valid_trials(changes):
    assert invalid_reasons(measurement(stream("upstream", **changes))) == []


@pytest.mark.parametrize(
    ("seen", "reason"),
    [
        (measurement(stream("upstream", skipped=11)), "upstream: the tester skipped 1.1% of its send slots"),
        (measurement(stream("upstream", skipped=5, send_failures=6)), "upstream: the tester failed to send in 1.1%"),
        (measurement(stream("upstream", negative_delays=1)), "upstream: 1 frame had a negative delay"),
        (measurement(wan=port(dropped=2)), "the tester dropped 2 frames at its own WAN port"),
        (measurement(lan=port(resolved=False)), "the LAN gateway did not answer ARP"),
        (measurement(clock_step_ns=-2_000_000), "the clock was stepped by -2,000 µs"),
    ],
)
def test_invalid_trials(seen, reason):
    (found,) = invalid_reasons(seen)
    assert found.startswith(reason)


def test_the_testers_own_drops_are_not_the_devices_loss():
    counts = stream("upstream", received=990, latency=None, jitter=None).model_dump(exclude={"lost", "direction"})
    raw = measurement().plain() | {"ports": [port().plain(), port(dropped=7).plain()], "streams": [counts, counts]}
    raw |= {"last": True, "openings": [{}, {}]}
    upstream, downstream = parse_result(json.dumps(raw), PROBE).streams
    assert (upstream.lost, downstream.lost) == (3, 10)
