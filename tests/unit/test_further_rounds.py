"""Rounds that are added until a gate is decided, and what the shipped nightly makes of them."""

import math
import random
from collections import Counter
from typing import NamedTuple

import pytest

from support.hosts import local_audit
from support.samples import campaign_file, steady, stored_run
from vcpe.analysis.further import further_blocks, next_rounds
from vcpe.analysis.gates import judge_gates
from vcpe.analysis.rounds import Round, Side
from vcpe.analysis.summary import planned_cells, summarise
from vcpe.errors import InputError
from vcpe.records.run import Accepted, AcceptedCell
from vcpe.resources import find_campaign
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import estimate_seconds, plan_blocks
from vcpe.store import recorder
from vcpe.store.admission import due_blocks
from vcpe.store.folder import load_run

RATIO = {"metric": "latency_mean", "max_ratio": 1}
# Of release 0.1.0's sample run: each metric's level in µs, and its rounds' standard deviation in logarithms.
SAMPLE = {
    ("single", "256", "baseline"): {"latency_mean": (95, 0.166), "latency_p50": (86, 0.145)},
    ("single", "256", "tuned"): {"latency_mean": (22, 0.420), "latency_p50": (12, 0.122)},
    ("single", "imix", "baseline"): {"latency_mean": (97, 0.180), "latency_p50": (84, 0.113)},
    ("single", "imix", "tuned"): {"latency_mean": (19, 0.275), "latency_p50": (13, 0.093)},
    ("chain", "256", "baseline"): {"latency_mean": (210, 0.164), "latency_p50": (194, 0.154)},
    ("chain", "256", "tuned"): {"latency_mean": (43, 0.403), "latency_p50": (23, 0.156)},
    ("chain", "imix", "baseline"): {"latency_mean": (199, 0.147), "latency_p50": (190, 0.157)},
    ("chain", "imix", "tuned"): {"latency_mean": (38, 0.282), "latency_p50": (25, 0.157)},
}


@pytest.mark.parametrize(
    ("rounds", "most", "looks"), [(3, None, (3,)), (3, 3, (3,)), (8, 20, (8, 20)), (5, 20, (5, 10, 20))]
)
def test_a_cell_is_judged_only_a_few_times(tmp_path, rounds, most, looks):
    assert load_campaign(campaign_file(tmp_path, repetitions=rounds, max_repetitions=most, gates=RATIO)).looks == looks


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"max_repetitions": 2, "gates": RATIO}, "is below the 3 repetitions"),
        ({"max_repetitions": 9}, "there is no gate"),
        ({"max_repetitions": 20_000, "gates": RATIO}, "allows 40,000 trials"),
    ],
)
def test_a_useless_maximum_is_refused_with_its_line(tmp_path, keys, words):
    with pytest.raises(InputError, match=rf"campaign.yml:\d+: max_repetitions .*{words}"):
        load_campaign(campaign_file(tmp_path, repetitions=3, **keys))


def test_only_the_undecided_cell_and_its_reference_go_on_and_a_resumed_run_finishes_the_look(tmp_path):
    def delay(trial):
        noisy = trial.frame == "64" and trial.profile == "tuned"
        return steady(
            200_000 if trial.profile != "tuned" else 40_000 * (4 if noisy and trial.round == 1 else 1) + trial.round
        )

    def store(trials):
        for trial in trials:
            recorder.save_attempt(run.path, trial, delay(trial), local_audit(trial.profile), 1)

    keys = {"frames": [64, 256], "control": True, "repetitions": 3, "max_repetitions": 24}
    run = stored_run(tmp_path, lambda trial: [delay(trial)], gates=RATIO, **keys)
    assert [check.state for check in summarise(run).gates] == ["undecided", "passed"]
    first, *rest = [trial for block in further_blocks(run) for trial in block.trials]
    assert {(it.round, it.key) for it in (first, *rest)} == {
        (number, ("single", "64", profile)) for number in (4, 5, 6) for profile in ("baseline", "tuned")
    }
    store([first])
    due = [trial for block in due_blocks(run.path, run.record.campaign, resume=True) for trial in block.trials]
    assert due == [trial for trial in rest if trial.profile == first.profile]
    store(due)
    store(trial for block in further_blocks(load_run(run.path)) for trial in block.trials)
    done = load_run(run.path)
    summary = summarise(done)
    assert (further_blocks(done), [check.state for check in summary.gates]) == ([], ["passed"] * 2)
    assert (summary.valid_trials, summary.planned_trials, done.damaged) == (24, 24, ())


def test_a_further_load_takes_its_search_along(tmp_path):
    keys = {
        "rate": None,
        "search": {"max": "1 Gbps", "loads": ["10 %", "50 %"]},
        "repetitions": 3,
        "max_repetitions": 4,
    }
    campaign = load_campaign(campaign_file(tmp_path, gates=RATIO, **keys))
    (block,) = plan_blocks(campaign, (), {("single", "256, load 50 %", "tuned"): 4})[6:]
    search, share = block.trials
    assert (bool(search.search), share.share.search_id, share.share.load) == (True, search.id, 0.5)


class Night(NamedTuple):
    checks: list
    rounds: dict


def night(campaign, noise, cells, accepted=None, slower=1.0):
    """The product's own judging and planning, on rounds that are drawn at random."""
    sides, rounds, wanted = {key: Side({}) for key in cells}, None, {}
    while wanted != rounds:
        rounds = wanted
        for key, side in sides.items():
            factor = slower if key[2] == "tuned" else 1
            for number in range(len(side.rounds), rounds.get(key, campaign.repetitions)):
                draws = {name: noise.lognormvariate(math.log(us), spread) for name, (us, spread) in cells[key].items()}
                side.rounds[number] = Round({name: factor * us for name, us in draws.items()})
        checks = [check for check in judge_gates(campaign, sides, accepted) if check.kind != "max"]
        wanted = next_rounds(campaign, checks, rounds)
    return Night(checks, rounds)


def accepted_night(campaign, noise):
    def rounds_us(us, spread):
        return [noise.lognormvariate(math.log(us), spread) for _ in range(campaign.repetitions)]

    cells = [
        AcceptedCell(topology=t, frame=f, profile=p, factors={}, rounds_us={it: rounds_us(*own[it]) for it in own})
        for (t, f, p), own in SAMPLE.items()
    ]
    return Accepted.model_construct(cells=cells)


@pytest.mark.parametrize("most", [None, 48])
def test_repeated_looks_give_no_more_false_answers_than_one(tmp_path, most):
    campaign = load_campaign(campaign_file(tmp_path, repetitions=3, max_repetitions=most, gates=RATIO))
    cells, noise = {key: {"latency_mean": (50, 0.2)} for key in planned_cells(campaign)}, random.Random(1)
    states = Counter(night(campaign, noise, cells).checks[0].state for _ in range(2000))
    assert 40 < states["passed"] < 120
    assert 40 < states["failed"] < 120


NIGHTS = 400


def nights(slower):
    campaign, noise = load_campaign(find_campaign("nightly")), random.Random(1)
    return [night(campaign, noise, SAMPLE, accepted_night(campaign, noise), slower).checks for _ in range(NIGHTS)]


def test_the_shipped_nightly_fails_tuned_slowing_by_half():
    assert sum(any(check.state == "failed" for check in checks) for checks in nights(1.5)) >= 0.9 * NIGHTS


def test_the_shipped_nightly_decides_and_exits_with_0_on_unchanged_nights():
    every = nights(1)
    alarms = sum(any(it.state == "failed" or it.points_to_failure for it in checks) for checks in every)
    slowdowns = Counter(check.state for checks in every for check in checks if check.kind == "max_slowdown")
    assert alarms <= 0.05 * NIGHTS
    assert slowdowns["passed"] >= 0.8 * slowdowns.total()


def test_the_shipped_nightly_takes_half_an_hour_at_most():
    campaign = load_campaign(find_campaign("nightly"))
    assert estimate_seconds(plan_blocks(campaign, (), dict.fromkeys(SAMPLE, campaign.max_repetitions))) < 28 * 60
