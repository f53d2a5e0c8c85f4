import pytest

from support.samples import measurement, port, steady, stored_run, stream
from vcpe.analysis.summary import summarise
from vcpe.measure.results import RtpJitter, TimedFrame
from vcpe.measure.soak import Soak
from vcpe.measure.validity import invalid_reasons


def soak_of(*parts):
    soak = Soak()
    for part in parts:
        soak.add(part)
    return soak.so_far()


def test_valid_intervals_add_up():
    def part(delays_ns, rtp_ns):
        worst = [TimedFrame(sequence=0, sent_unix_ns=ns, delay_ns=ns) for ns in delays_ns]
        return measurement(
            stream("upstream", delays_ns, worst=worst, rtp_jitter=RtpJitter(mean_ns=rtp_ns, max_ns=rtp_ns))
        )

    (up, _) = soak_of(part([1000] * 6, 10), part([5000, 9000, 7000], 40)).streams
    assert (up.sent, up.latency.count, up.latency.min_ns, up.latency.mean_ns) == (2000, 9, 1000, 3000)
    assert (up.rtp_jitter.mean_ns, up.rtp_jitter.max_ns) == (20, 40)
    assert [frame.delay_ns for frame in up.worst] == [9000, 7000, 5000, *[1000] * 5]


def test_an_invalid_interval_is_left_out_and_the_report_gives_its_maximum(tmp_path):
    seen = soak_of(steady(1000), steady(7_000_000, skipped=50), steady(2000))
    assert (invalid_reasons(seen), seen.streams[0].latency.max_ns, seen.max_ns) == ([], 2000, 7_000_000)
    caveats = " ".join(summarise(stored_run(tmp_path, lambda _: [seen], profiles="tuned")).caveats)
    assert (
        "fell short in 1 of 3 intervals, which the figures leave out. The highest latency in them was 7,000" in caveats
    )


def test_an_outage_is_the_devices_loss():
    seen = soak_of(steady(1000), steady(1000, received=0, lost=1000, latency=None, jitter=None, hops=None))
    assert (invalid_reasons(seen), seen.streams[0].lost) == ([], 1000)


def test_drops_that_may_belong_to_the_next_interval_are_not_its_loss():
    seen = soak_of(measurement(wan=port(dropped=9)), steady(1000, lost=4), *[steady(1000)] * 3)
    assert [bool(interval.invalid_reasons) for interval in seen.intervals] == [True, True, False, False, False]
    assert (invalid_reasons(seen), seen.streams[0].lost) == ([], 0)


@pytest.mark.parametrize("valid", [0, 1])
def test_a_soak_with_half_its_intervals_invalid_is_invalid(valid):
    (reason,) = invalid_reasons(soak_of(steady(1000, skipped=50), *[steady(1000)] * valid))
    assert "failed, first as upstream: the tester skipped 5.0%" in reason
