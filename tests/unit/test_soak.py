import random

import pytest

from support.cli import call
from support.samples import START, both_ways, dead, measurement, port, soak_of, steady, stored_run, stream
from vcpe.analysis.blocks import block_count, blocks_us
from vcpe.analysis.evidence import Evidence
from vcpe.analysis.findings import judge_findings
from vcpe.analysis.rounds import between_runs
from vcpe.analysis.summary import summarise
from vcpe.measure.soak import Soak, left_of
from vcpe.measure.validity import invalid_reasons
from vcpe.records.measurement import Interval, IntervalStream, Outage, RtpJitter, TimedFrame
from vcpe.records.run import TrialRecord
from vcpe.report.checks import state_text
from vcpe.spec.metrics import TIMES
from vcpe.spec.plan import Traffic

SECOND = 10**9
START_NS = int(START.timestamp()) * SECOND


def as_format_1(seen):
    new = {"others_ns", "outages", "spare_drops"}
    intervals = [it.model_dump(exclude={"streams": {"__all__": new}, "clock_step_ns": True}) for it in seen.intervals]
    return seen.model_validate(dict(seen) | {"intervals": intervals, "discarded_streams": ()})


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
    assert "1 of 3 intervals, whose delays the figures leave out. The highest latency in them was 7,000" in caveats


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


@pytest.mark.parametrize("stored", [lambda seen: seen, as_format_1])
@pytest.mark.parametrize(
    ("odd", "lost", "states"),
    [
        ([steady(400_000_000, skipped=11, lost=30)], 30, ["failed", *["undecided, pointing to failure"] * 2]),
        (
            [both_ways([1000] * 999 + [2_000_000], skipped=11)],
            0,
            ["passed", "passed", "undecided, pointing to failure"],
        ),
        ([measurement(wan=port(dropped=9)), steady(1000, lost=9)], 0, ["passed"] * 3),
        ([measurement(wan=port(dropped=9)), steady(1000, lost=49)], 40, ["failed", "passed", "passed"]),
    ],
)
def test_what_an_invalid_interval_proves_still_counts(tmp_path, stored, odd, lost, states):
    gates = [{"metric": "loss", "max": "0.1 %"}, *({"metric": f"latency_{it}", "max": "1 ms"} for it in ("p99", "max"))]
    seen = stored(soak_of(*odd, *[steady(1000)] * 5))
    summary = summarise(stored_run(tmp_path, lambda _: [seen], profiles="tuned", gates=gates))
    assert (summary.cells[0].discarded.lost, summary.cells[0].discarded.attempts) == (lost, len(odd))
    assert [state_text(check) for check in summary.gates] == states


def test_loss_and_outages_are_told_with_their_times_and_the_soak_is_held_against_g114(tmp_path):
    outage = Outage(started_unix_ns=START_NS + 110 * SECOND, duration_ns=75 * SECOND, frames=1200)
    seen = soak_of(steady(1000), steady(1000, lost=150), dead(), steady(1000, lost=50, outages=(outage,)))
    run = stored_run(tmp_path, lambda _: [seen], profiles="tuned", duration="4 min", interval="1 min")
    found = [
        (it.stream, (it.started_unix_ns - START_NS) / SECOND, it.duration_ns / SECOND)
        for it in summarise(run).cells[0].outages
    ]
    assert found == [("upstream", 110, 75), ("downstream", 120, 60)]
    told = call("report", run.path).stdout
    assert "tuned lost 2,200 frames, first in the interval from 2024-03-01 23:51:00.000 UTC." in told
    assert "The longest outage of tuned lasted 75 s, from 2024-03-01 23:51:50.000 UTC (upstream)." in told
    assert "The soak of tuned is beyond G.114's 150 ms" in told


def test_a_soak_of_one_round_gives_a_finding_and_a_ratio_gate_from_its_blocks(tmp_path):
    noise = random.Random(1)

    def attempts(trial):
        usual_ns = 2_000_000 if trial.profile == "tuned" else 9_000_000
        return [soak_of(*(steady(round(usual_ns * noise.uniform(0.8, 1))) for _ in range(40)))]

    run = stored_run(tmp_path, attempts, duration="16 h", gates={"metric": "latency_p99", "max_ratio": 0.5})
    summary = summarise(run)
    found = {it.metric: (it.verdict, it.rounds >= 3) for it in summary.comparisons}
    assert {found[it.name] for it in TIMES if it.name.startswith(("latency", "jitter"))} == {("better", True)}
    assert (summary.gates[0].state, list(judge_findings(run.record.campaign, summary))[-1].outcome) == (
        "passed",
        "held",
    )
    told = call("report", run.path).stdout
    assert "ran one after the other" in told
    assert "The soak of baseline is within G.114's 150 ms: its slowest frame took 8,9" in told


@pytest.mark.parametrize("alike", [0, 0.9])
def test_blocks_are_long_enough_for_equal_soaks_to_differ_only_by_chance(alike):
    noise = random.Random(1)

    def soak():
        level, intervals = noise.gauss(0, 1), []
        for _ in range(100):
            level = alike * level + noise.gauss(0, (1 - alike**2) ** 0.5)
            brief = IntervalStream(sent=1, lost=0, latency_ns=(1, 50_000 + 5000 * level, 10**6), jitter_max_ns=1)
            intervals.append(Interval(started_unix_ns=0, duration_ns=1, invalid_reasons=(), streams=[brief]))
        return [
            TrialRecord.model_construct(valid=True, intervals=intervals, streams=[stream("upstream")], clock_step_ns=0)
        ]

    def differ():
        pair = soak(), soak()
        low, high = between_runs(
            *(blocks_us(Evidence.of(it, 1), block_count(pair))["latency_mean"] for it in pair)
        ).logs.interval
        return low > 0 or high < 0

    assert sum(differ() for _ in range(200)) <= 20


def test_a_resumed_soak_keeps_its_intervals_runs_the_rest_and_shows_the_gap(tmp_path):
    cut = soak_of(steady(1000, lost=3), steady(9000, skipped=50), steady(2000).model_copy(update={"fault": "cut"}))
    traffic = Traffic(streams=(), warmup_s=1, duration_s=600, drain_s=1, interval_s=60)
    assert left_of(traffic, cut).duration_s == 420
    soak = Soak(cut, resumes=True)
    soak.add(steady(3000).model_copy(update={"started_unix_ns": START_NS + 900 * SECOND}))
    summary = summarise(stored_run(tmp_path, lambda _: [soak.so_far()], profiles="tuned"))
    (cell,) = summary.cells
    assert (cell.valid_trials, cell.sent, cell.lost, cell.latency_us.mean, cell.discarded.latency_max_us) == (
        1,
        6000,
        3,
        2,
        9,
    )
    gap = "gap of 12 min from 2024-03-01 23:53:00.000 UTC: it was cut short after 3 intervals, and it was resumed."
    assert any(caveat.endswith(gap) for caveat in summary.caveats)
