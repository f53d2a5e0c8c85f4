import time

import pytest

from vcpe.host.shell import Host, Result
from vcpe.measure.clocks import ClockMatch, ClockReading

SECOND = 10**9
BEGAN = 1_800_000_000 * SECOND


def test_a_host_is_read_with_its_lead():
    def ahead(seconds):
        return Host("node", lambda *_: Result(0, f"{time.time_ns() + seconds * SECOND}\n", ""))

    clocks = ClockMatch().with_node(ahead(3600)).with_tester(ahead(-60))
    assert ClockMatch.model_validate(clocks.plain()).at_tester(BEGAN) - BEGAN == pytest.approx(
        -3660 * SECOND, abs=SECOND
    )


@pytest.mark.parametrize("hour", [0, 1, 15, 16])
def test_clocks_that_drift_apart_in_a_soak_are_matched_in_each_hour(hour):
    def clock(lead_s, drift_ppm):
        return lambda at_hour: BEGAN + lead_s * SECOND + at_hour * 3600 * (SECOND + 1000 * drift_ppm)

    control, node, tester = clock(0, 30), clock(7200, 100), clock(-5, -80)
    of_node, of_tester = ([ClockReading(control(at), it(at)) for at in (0, 16)] for it in (node, tester))
    assert ClockMatch(of_node=of_node, of_tester=of_tester).at_tester(node(hour)) - tester(hour) == pytest.approx(
        0, abs=9
    )
