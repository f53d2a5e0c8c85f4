import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from support.samples import distribution, measurement, steady, stored_run, stream
from vcpe.analysis.summary import summarise
from vcpe.records.pool import PERCENTILES, Pool

FROZEN = steady(9_000_000, skipped=500)


def rounds(tmp_path, baseline, tuned):
    """Each side lists, for each round, its attempts or just one delay."""

    def attempts(trial):
        given = (baseline if trial.profile == "baseline" else tuned)[trial.round - 1]
        return given if isinstance(given, list) else [steady(given)]

    return summarise(stored_run(tmp_path, attempts, repetitions=len(baseline)))


def metric(summary, name):
    (found,) = [comparison for comparison in summary.comparisons if comparison.metric == name]
    return found


@given(st.lists(st.lists(st.integers(1, 10**11), min_size=1, max_size=60), min_size=1, max_size=3))
def test_pooled_figures_match_the_raw_values(parts):
    values = [value for part in parts for value in part]
    pool = Pool.of([distribution(part) for part in parts])
    assert (pool.min_ns, pool.max_ns, pool.mean_ns) == (min(values), max(values), pytest.approx(np.mean(values)))
    for percent in PERCENTILES.values():
        exact = np.percentile(values, percent, method="inverted_cdf")
        assert pool.percentile_ns(percent) == pytest.approx(exact, rel=0.004)


def test_a_percentile_needs_ten_frames_beyond_it():
    assert Pool.of([distribution([5] * 999)]).is_thin(99)
    assert not Pool.of([distribution([5] * 1000)]).is_thin(99)


def test_counts_add_up_and_each_figure_is_the_worse_directions(tmp_path):
    seen = measurement(stream("upstream", [50_000] * 10, lost=3), stream("downstream", [1_000] * 9 + [90_000], lost=4))
    (cell,) = summarise(stored_run(tmp_path, lambda _: [FROZEN, seen], profiles="tuned", repetitions=2)).cells
    assert (cell.valid_trials, cell.invalid_trials, cell.sent, cell.lost) == (2, 2, 4000, 14)
    assert (cell.latency_us.mean, cell.latency_us.max) == (50, 90)


def test_the_interval_is_a_paired_t_interval_on_logarithms(tmp_path):
    baseline, tuned = [200_000, 260_000, 180_000, 210_000], [21_000, 30_000, 17_000, 26_000]
    found = metric(rounds(tmp_path, baseline, tuned), "latency_mean")
    expected = stats.ttest_rel(np.log(tuned), np.log(baseline)).confidence_interval()
    assert (found.low, found.high) == pytest.approx(np.exp(expected))
    assert found.ratio == pytest.approx(stats.gmean(tuned) / stats.gmean(baseline))
    assert (found.verdict, found.reference, found.candidate) == ("better", "baseline", "tuned")


@pytest.mark.parametrize(
    ("tuned", "verdict"), [([20_000, 21_000, 22_000], "worse"), ([5_000, 9_000, 12_000], "inconclusive")]
)
def test_other_verdicts(tmp_path, tuned, verdict):
    assert metric(rounds(tmp_path, [10_000] * 3, tuned), "latency_mean").verdict == verdict


def test_a_round_that_one_side_lacks_is_left_out_and_two_rounds_are_descriptive(tmp_path):
    summary = rounds(tmp_path, [100_000, 100_000, 900_000], [10_000, 10_000, [FROZEN]])
    found = metric(summary, "latency_mean")
    assert math.isclose(found.ratio, 0.1)
    assert (found.rounds, found.low, found.verdict, found.labels) == (2, None, "inconclusive", ("descriptive",))
    assert "The run is incomplete: 5 of 6 trials gave a valid result." in summary.caveats


def test_tail_verdicts_are_withheld_when_one_side_was_retried_far_more(tmp_path):
    summary = rounds(tmp_path, [100_000, 101_000, 102_000], [[FROZEN, steady(10_000)]] * 3)
    assert metric(summary, "latency_mean").verdict == "better"
    assert (metric(summary, "latency_max").verdict, metric(summary, "latency_max").labels) == (
        "inconclusive",
        ("withheld",),
    )


def test_loss_is_compared_and_labels_the_ratio(tmp_path):
    summary = rounds(tmp_path, [[steady(100_000, lost=lost)] for lost in (190, 200, 210)], [10_000] * 3)
    (loss,) = summary.loss_comparisons
    assert (loss.difference, loss.verdict) == (pytest.approx(-20), "better")
    assert "overloaded" in metric(summary, "latency_mean").labels
