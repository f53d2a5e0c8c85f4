import math
import random
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from support.cli import call
from support.hosts import host_vars
from support.samples import campaign_file, steady, stored_run
from vcpe.analysis.comparisons import Subject, compare
from vcpe.analysis.estimates import Estimate, holm
from vcpe.analysis.gates import judge_gates
from vcpe.analysis.rounds import Round, Side
from vcpe.analysis.summary import summarise
from vcpe.analysis.two_runs import as_accepted
from vcpe.errors import InputError
from vcpe.records.run import Accepted, AcceptedCell
from vcpe.spec.loader import load_campaign
from vcpe.spec.metrics import METRICS
from vcpe.spec.variations import fit_to_nodes

SLOWDOWN = {"metric": "latency_mean", "max_slowdown": "20 %"}
DELAYS = {"baseline": 200_000, "tuned": 40_000, "baseline again": 200_000}


def gated(folder, *gates, slower=1.0, lost=0, **keys):
    def attempts(trial):
        return [steady(round(DELAYS[trial.profile] * slower * (1 + trial.round / 100)), lost=lost)]

    return stored_run(folder, attempts, **{"gates": list(gates), "repetitions": 3} | keys)


def states(run):
    return {check.profile: check.state for check in summarise(run).gates}


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        ({"metric": "latency_max", "max": "0.1 ms"}, {"baseline": "failed", "tuned": "passed"}),
        ({"metric": "Latency P99", "max": "40µs", "profiles": "TUNED", "frames": "256B"}, {"tuned": "failed"}),
        ({"metric": "loss", "max": "0.2 %"}, {"baseline": "passed", "tuned": "passed"}),
        ({"metric": "loss", "max": 0}, {"baseline": "failed", "tuned": "failed"}),
        ({"metric": "latency_mean", "max_ratio": 0.25}, {"tuned": "passed"}),
        ({"metric": "latency_mean", "max_ratio": 0.15}, {"tuned": "failed"}),
        (SLOWDOWN, {"baseline": "skipped", "tuned": "skipped"}),
    ],
)
def test_each_kind_of_gate_passes_and_fails(tmp_path, gate, expected):
    assert states(gated(tmp_path, gate, lost=2, control=True)) == expected


def test_only_the_accepted_run_shows_that_both_profiles_slowed(tmp_path):
    accepted = as_accepted(gated(tmp_path / "earlier", SLOWDOWN))
    gates = ({"metric": "latency_mean", "max_ratio": 0.25}, SLOWDOWN)
    same = summarise(gated(tmp_path / "same", *gates, accepted=accepted, slower=1.1))
    slow = summarise(gated(tmp_path / "slow", *gates, accepted=accepted, slower=1.5))
    assert [check.state for check in same.gates] == ["passed"] * 3
    assert [(it.gate, it.profile, round(it.value, 2)) for it in slow.failed_checks] == [
        (2, "baseline", 1.5),
        (2, "tuned", 1.5),
    ]


def test_a_check_that_has_nothing_to_judge_points_to_failure(tmp_path):
    accepted = as_accepted(gated(tmp_path / "earlier", SLOWDOWN, frames=64))
    summary = summarise(gated(tmp_path / "other", SLOWDOWN, accepted=accepted))
    assert {(it.points_to_failure, it.reason.split(",")[0]) for it in summary.gates} == {
        (True, "the accepted run lacks this cell")
    }
    assert any("differs from this one in its campaign" in caveat for caveat in summary.caveats)

    gates = [{"metric": "latency_mean", "max_ratio": 9}, {"metric": "loss", "max": "1 %", "profiles": "tuned"}]
    frozen = stored_run(tmp_path, lambda _: [steady(1000, skipped=500)], gates=gates, repetitions=3)
    assert [check.reason for check in summarise(frozen).gates if check.points_to_failure] == [
        "it has fewer than 3 valid rounds",
        "no trial is valid",
    ]


def test_a_gate_on_a_profile_that_the_inventory_left_out_is_skipped(tmp_path):
    gate = {"metric": "loss", "max": "1 %", "profiles": "without isolation"}
    campaign = load_campaign(campaign_file(tmp_path, profiles="tuned", ablation="all", gates=gate))
    (check,) = judge_gates(fit_to_nodes(campaign, [host_vars(local=True)]), {}, None)
    assert (check.profile, check.state) == ("without isolation", "skipped")
    assert check.reason == "the ablation leaves that profile out on this inventory"


def test_a_failed_gate_sets_the_exit_code_and_a_junit_failure(tmp_path):
    run = gated(tmp_path, {"metric": "latency_mean", "max": "100 us"}, SLOWDOWN)
    done = call("report", run.path)
    message = "gate 1: baseline, single, 256: latency_mean is 204 µs, and its limit is 100 µs."
    assert (done.returncode, done.stderr) == (1, f"Failed {message}\n")
    suite = ElementTree.parse(run.path / "junit.xml").findall("testsuite")[1]
    assert [suite.get(count) for count in ("tests", "failures", "skipped")] == ["4", "1", "2"]
    assert [failure.get("message") for failure in suite.iter("failure")] == [message]


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        ({"metric": "latency_meen", "max": "1 ms"}, 'Did you mean "latency_mean"?'),
        ({"metric": "latency_mean", "max": 500}, 'has no unit. Write "500 us"'),
        ({"metric": "latency_mean"}, "needs exactly one limit"),
        ({"metric": "latency_mean", "max": "1 ms", "max_ratio": 1}, "needs exactly one limit"),
        ({"metric": "latency_mean", "max_ratio": "50 %"}, "0.5 is half"),
        ({"metric": "latency_mean", "max_slowdown": 1.2}, "with the % sign"),
        ({"metric": "loss", "max_ratio": 1}, "cannot be set for loss"),
        ({"metric": "loss", "max": "1 %", "profiles": "tund"}, 'Did you mean "tuned"?'),
        ({"metric": "loss", "max": "1 %", "frames": 64}, "Use one of: 256"),
        ({"metric": "latency_mean", "max_ratio": 1, "profiles": "baseline"}, "compares with the reference"),
    ],
)
def test_a_bad_gate_is_refused_with_its_line(tmp_path, gate, words):
    with pytest.raises(InputError, match=r"campaign.yml:\d+: ") as refusal:
        load_campaign(campaign_file(tmp_path, gates=[gate], repetitions=3))
    assert words in str(refusal.value)


def test_a_ratio_gate_needs_three_rounds(tmp_path):
    with pytest.raises(InputError, match="3 rounds or more"):
        load_campaign(campaign_file(tmp_path, gates=SLOWDOWN, repetitions=2))


def test_holm_and_welch_match_their_definitions():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    earlier, later = [1.0, 1.2, 0.9, 1.1], [1.5, 2.1, 1.2]
    expected, found = stats.ttest_ind(later, earlier, equal_var=False), Estimate.unpaired(earlier, later)
    assert (*found.interval, found.p_differs) == pytest.approx((*expected.confidence_interval(), expected.pvalue))


def noisy(noise, rounds, factor=1.0):
    """Rounds that vary by 20 %, as adjacent trials do on a shared machine."""
    return Side({number: Round({"latency_mean": factor * noise.lognormvariate(4, 0.2)}) for number in range(rounds)})


SUBJECT = Subject(topology="single", frame="256", factors={}, reference="a", candidate="b")


@pytest.mark.parametrize("rounds", [3, 5, 10])
def test_equal_profiles_get_a_false_verdict_in_one_comparison_of_twenty(rounds):
    noise = random.Random(rounds)
    verdicts = [compare(SUBJECT, noisy(noise, rounds), noisy(noise, rounds))[0].verdict for _ in range(4000)]
    assert 1 - verdicts.count("inconclusive") / 4000 == pytest.approx(0.05, abs=0.01)


def test_a_change_of_the_detectable_size_is_found_four_times_in_five():
    noise = random.Random(1)
    logs = [math.log(compare(SUBJECT, noisy(noise, 8), noisy(noise, 8))[0].detectable) for _ in range(1000)]
    factor = math.exp(np.sqrt(np.mean(np.square(logs))))
    verdicts = [compare(SUBJECT, noisy(noise, 8), noisy(noise, 8, factor))[0].verdict for _ in range(2000)]
    assert verdicts.count("worse") / 2000 == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize("rounds", [3, 10])
def test_the_tightest_gates_fail_in_at_most_one_whole_aa_run_of_twenty(tmp_path, rounds):
    gates = [{"metric": "latency_mean", "max_ratio": 1}, {"metric": "latency_mean", "max_slowdown": "0 %"}]
    keys = {"frames": [64, 256], "topologies": ["single", "chain"], "repetitions": rounds, "gates": gates}
    campaign, noise = load_campaign(campaign_file(tmp_path, **keys)), random.Random(1)
    cells = [(t, f, p) for t in ("single", "chain") for f in ("64", "256") for p in ("baseline", "tuned")]

    def fails(factor):
        earlier = [
            AcceptedCell(topology=t, frame=f, profile=p, factors={}, rounds_us={"latency_mean": values})
            for t, f, p in cells
            for values in [noisy(noise, rounds).values(METRICS["latency_mean"])]
        ]
        sides = {cell: noisy(noise, rounds, factor) for cell in cells}
        checks = judge_gates(campaign, sides, Accepted.model_construct(cells=earlier))
        assert len(checks) == 12
        return any(check.state == "failed" for check in checks)

    assert sum(fails(1) for _ in range(3000)) <= 150
    assert sum(fails(2) for _ in range(100)) >= 70
