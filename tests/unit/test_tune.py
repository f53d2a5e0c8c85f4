import itertools
import json
import random

import pytest
import yaml

import vcpe
from support.cli import call
from support.hosts import facts, local, server
from support.samples import campaign_file
from support.searches import SLA, SPACE, KilledError, begin, by_sleep, drive, showing
from vcpe.errors import InputError
from vcpe.spec.loader import load_campaign
from vcpe.spec.read_profiles import inventory_profile
from vcpe.tune.folder import admit
from vcpe.tune.lineup import Lineup, require_tunable


def texts(told):
    return " ".join(line.text for line in told.lines)


def states(told):
    return {it.name.removeprefix("baseline "): it.state for it in told.result.candidates}


def limit(us):
    return SLA | {"max": f"{us} us"}


@pytest.mark.parametrize(
    ("limit_us", "datapath", "sleep"), [(1000, "userspace", "0 us"), (100, "dpdk", "50 us"), (40, "dpdk", "0 us")]
)
def test_the_cheapest_that_passes_wins_and_its_profile_is_taken_as_it_is(tmp_path, limit_us, datapath, sleep):
    folder = begin(tmp_path, gates=limit(limit_us))
    told, _ = drive(folder, by_sleep)
    found = json.loads((folder / "tune.json").read_text())

    assert (found["winner"]["datapath"], found["winner"]["pmd_sleep"], found["confirmed"]) == (datapath, sleep, True)
    assert len(found["candidates"]) == 4
    assert "Confirmed on 3 fresh rounds" in texts(told)
    written = yaml.safe_load((folder / "profile.yml").read_text())
    for profiles in (["search/profile.yml"], [written]):
        assert load_campaign(campaign_file(tmp_path, profiles=profiles)).profiles[0].knobs.plain() == found["winner"]
    assert inventory_profile(written).knobs.plain() == found["winner"]
    confirmation = folder / told.result.best.confirmation.run
    assert vcpe.load_run(confirmation).finished_ids() == {"00001", "00002", "00003"}
    assert "SLA met by" in (confirmation / "report.html").read_text()


def test_hopeless_and_dearer_candidates_get_few_rounds(tmp_path):
    told, _ = drive(begin(tmp_path), by_sleep)
    rounds = {it.name.rpartition("=")[2]: it.search.rounds for it in told.result.candidates}
    assert (rounds["500us"], rounds["0us"], rounds["50us"]) == (2, 1, 3)


def test_with_no_winner_it_names_the_nearest_and_its_shortfall_and_exits_with_1(tmp_path):
    folder = begin(tmp_path, gates=limit(10))
    drive(folder, by_sleep)
    done = call("tune", "-o", folder, "--resume")

    assert done.returncode == 1
    assert "No candidate meets the SLA.\nThe nearest is baseline datapath=dpdk pmd_sleep=0us: median" in done.stdout
    assert "against a limit of 10 µs, 10" in done.stdout
    assert json.loads((folder / "tune.json").read_text())["winner"] is None
    assert [it.name for it in folder.glob("*.*")].count("profile.yml") == 0


def test_a_candidate_that_was_lucky_loses_on_its_fresh_rounds(tmp_path):
    seen = itertools.count(1)

    def node(block, trial):
        return (
            showing(50 if next(seen) <= 3 else 150, 0.1) if not block.profile.knobs.has_pmds else by_sleep(block, trial)
        )

    told, _ = drive(begin(tmp_path), node)
    assert (states(told)["datapath=userspace"], told.result.winner["pmd_sleep"]) == ("failed", "50 us")


@pytest.mark.parametrize(
    ("gate", "fault", "state"),
    [
        ({"metric": "loss", "max": "0 %"}, {"lost": 1}, "failed"),
        ({"metric": "loss", "max": "0.5 %"}, {"lost": 200}, "failed"),
        ({"metric": "loss", "max": "0.5 %"}, {"lost": 200, "skipped": 500}, "failed"),
        ({"metric": "mos", "min": 4.2}, {"lost": 500}, "failed"),
    ],
)
def test_one_bad_round_is_not_forgotten(tmp_path, gate, fault, state):
    def node(block, trial):
        is_bad = trial.round == 1 and not block.profile.knobs.has_pmds
        return showing(10, 1 if block.profile.knobs.has_pmds else 0.1, **fault if is_bad else {})

    told, _ = drive(begin(tmp_path, gates=gate, tune={"datapath": SPACE["datapath"]}), node)
    assert (states(told)["datapath=userspace"], told.result.winner["datapath"]) == (state, "dpdk")
    assert told.result.trials < 20


@pytest.mark.parametrize("node", [lambda n: showing(10, 0.1, skipped=500), lambda n: showing(70 + 55 * (n % 2), 0.1)])
def test_undecided_is_not_passed(tmp_path, node):
    def both(block, trial):
        return showing(10) if block.profile.knobs.has_pmds else node(trial.round)

    keys = {"gates": {"metric": "latency_mean", "max": "100 us"}, "max_repetitions": 6}
    told, _ = drive(begin(tmp_path, tune={"datapath": SPACE["datapath"]}, **keys), both)
    assert told.result.winner["datapath"] == "dpdk"
    assert "Cheaper, but undecided and so not passed: baseline datapath=userspace." in texts(told)


def test_of_equal_cpu_times_the_fewest_reserved_cpus_win(tmp_path):
    def node(block, trial):
        return showing(10, 0.99 if block.profile.knobs.has_pmds else 1)

    assert drive(begin(tmp_path), node)[0].result.winner["datapath"] == "userspace"


def test_a_search_killed_at_any_trial_resumes_and_repeats_none(tmp_path):
    folder, ran, calls = begin(tmp_path), [], itertools.count()

    def dying(block, trial):
        if next(calls) % 2:
            raise KilledError
        return by_sleep(block, trial)

    for kills in itertools.count():
        try:
            told, _ = drive(folder, dying, ran=ran)
            break
        except KilledError:
            if kills % 2:
                (folder / "tune.json").write_text("{")
    assert (kills > 8, told.result.winner["pmd_sleep"]) == (True, "50 us")
    assert len(ran) == len(set(ran)) == told.result.trials == len(list(folder.glob("runs/*/trials/*")))


def test_a_budget_is_kept_gives_an_answer_and_says_what_it_left_untried(tmp_path):
    folder = begin(tmp_path, profiles="tuned", tune={"pmd_sleep": [f"{us} us" for us in range(30)]})

    def node(block, trial):
        return showing(10, 1 / (1 + block.profile.knobs.pmd_sleep))

    told, took_s = drive(folder, node, budget_s=300)
    untried = [it for it in told.result.candidates if it.state == "untried"]
    assert 250 < took_s <= 300
    assert f"Left untried, {len(untried)} of 30 candidates: {untried[0].name}, " in texts(told)
    assert ("so far" in texts(told), told.result.confirmed, told.result.is_complete) == (True, True, False)
    assert all(it.name in (folder / "tune.html").read_text() for it in untried)
    told, _ = drive(folder, node)
    assert (told.result.winner["pmd_sleep"], told.result.is_complete) == ("29 us", True)


def test_candidates_are_ordered_to_save_reboots(tmp_path):
    space = {"realtime_kernel": [False, True], "polling_idle": [False, True], "pmd_sleep": ["0 us", "50 us", "500 us"]}
    ran, machine, draw = [], server(), random.Random(1)
    tester = local().model_copy(update={"vars": machine.vars.model_copy(update={"is_tester": True})})

    def node(block, trial):
        return showing(50 if block.profile.knobs.realtime_kernel else 200, draw.uniform(0.2, 1))

    drive(begin(tmp_path, profiles="tuned", tune=space), node, machine=tester, ran=ran)
    boots = [profile.boot for *_, profile in ran]
    assert len(list(itertools.groupby(boots[:12]))) == 4
    assert len(list(itertools.groupby(boots))) <= 4 + 4 + 2


LOSSLESS = [SLA, {"metric": "loss", "max": "0.5 %"}]


def tenants_up_to(most, **beyond):
    return lambda _, trial: showing(20, 0.1 * trial.traffic.tenants, **beyond if trial.traffic.tenants > most else {})


@pytest.mark.parametrize("most", [1, 5, 63])
def test_the_capacity_is_the_last_level_that_passes_and_it_says_what_gave_way(tmp_path, most):
    told, _ = drive(begin(tmp_path, gates=LOSSLESS, tune={"raise": "tenants"}), tenants_up_to(most, lost=100))
    (capacity,) = told.result.capacities
    assert (capacity.level.value, capacity.at_least, len(told.result.candidates) <= 12) == (most, False, True)
    assert f"within the SLA. What gave way first, at {most + 1} tenants: loss upstream" in texts(told)


@pytest.mark.parametrize(
    ("space", "beyond", "keys", "told"),
    [
        ({}, {"skipped": 500}, {}, "at least 5 tenants within the SLA. At 6 tenants, the tester could not keep up."),
        ({"max": 4}, {}, {}, "at least 4 tenants within the SLA. That is the most that the search may try."),
        ({"router": "dpdk"}, {}, {"memory_mb": {0: 1024}}, "the lab has no room: node: the "),
    ],
)
def test_where_the_tester_or_the_lab_was_the_limit_it_is_at_least(tmp_path, space, beyond, keys, told):
    folder = begin(tmp_path, gates=LOSSLESS, tune={"raise": "tenants", **space})
    found, _ = drive(folder, tenants_up_to(5, **beyond), machine=local(facts(**keys)))
    assert (told in texts(found), "holds at least" in texts(found), found.result.is_complete) == (True, True, True)


def test_a_node_that_holds_no_tenant_has_no_winner(tmp_path):
    told, _ = drive(begin(tmp_path, gates=LOSSLESS, tune={"raise": "tenants"}), tenants_up_to(0, lost=100))
    assert (told.result.confirmed, "is not shown to meet the SLA at all. At 1 tenant, loss" in texts(told)) == (
        False,
        True,
    )


def test_a_rate_is_found_within_its_width_for_each_profile_and_the_highest_wins(tmp_path):
    def node(block, trial):
        most_pps = 5000 if block.profile.knobs.has_pmds else 1000
        return showing(20 if trial.traffic.streams[0].pps <= most_pps else 900)

    space = {"raise": "rate", "max": "10 kpps", "datapath": SPACE["datapath"]}
    told, _ = drive(begin(tmp_path, tune=space), node)
    assert sorted(it.level.value for it in told.result.capacities) == pytest.approx([975, 4875], rel=0.026)
    assert told.result.winner["datapath"] == "dpdk"


def test_raising_a_stream_leaves_the_others_and_gives_each_call_its_flow(tmp_path):
    streams = {"voice": {"frame": "g711", "rate": "2 calls"}, "data": {"frame": 256, "rate": "200 pps"}}
    keys = {"frames": None, "rate": None, "streams": streams, "gates": SLA}
    lineup = Lineup(
        load_campaign(campaign_file(tmp_path, **keys, tune={"raise": "rate", "stream": "voice", "max": "9 calls"}))
    )
    voice, data = (it.loads[0] for it in lineup.campaign_of("baseline", list(lineup.levels)[-1]).streams)
    assert ([it.value for it in lineup.levels], voice.rate.value, voice.flows) == ([*range(2, 10)], 9, 9)
    assert data.rate.value == 200


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"tune": None}, 'has no "tune"'),
        ({"gates": None}, 'has no "gates"'),
        ({"tune": {}}, "names nothing to try"),
        ({"gates": {"metric": "pdv", "max_ratio": 1}}, "gate 1 is a max_ratio"),
        ({"gates": SLA | {"profiles": "tuned"}}, "gate 1 leaves out baseline"),
        ({"tune": {"pmd_slep": "1 us"}}, 'Did you mean "pmd_sleep"'),
        ({"tune": {"pmd_sleep": ["1 us", "2 us"]}}, "pmd_sleep does nothing on the kernel datapath"),
        ({"tune": {"realtime_kernel": [True, False]}}, "realtime_kernel cannot be varied, because a local lab"),
        ({"tune": {"max": 4}}, 'max needs "raise: tenants or rate"'),
        ({"tune": {"raise": "tenants", "max": 65}}, "Give a whole number from 1 to 64"),
        ({"tune": {"raise": "rate"}}, 'Add "max"'),
        ({"tune": {"raise": "rate", "max": "1 Gbps"}}, "of the same kind"),
        ({"tune": {"raise": "rate", "max": "1 kpps"}, "rate": ["100 pps", "200 pps"]}, "needs one rate to start from"),
        ({"profiles": "as-found"}, "which is left as found"),
    ],
)
def test_what_cannot_be_tuned_is_refused(tmp_path, keys, told):
    path = campaign_file(tmp_path, **{"gates": SLA, "tune": SPACE, "repetitions": 3} | keys)
    with pytest.raises(InputError, match=told):
        require_tunable(load_campaign(path), [local().vars])


def test_a_search_is_neither_overwritten_nor_resumed_with_another_campaign(tmp_path):
    folder = begin(tmp_path)
    with pytest.raises(InputError, match="never overwritten"):
        admit(folder, load_campaign(tmp_path / "campaign.yml"), resume=False)
    other = campaign_file(tmp_path, profiles="baseline", gates=limit(7), tune=SPACE, repetitions=3)
    done = call("tune", other, "-o", folder, "--resume")
    assert (done.returncode, "it differs in gates" in done.stderr) == (2, True)
    assert 'The budget "5" has no unit' in call("tune", other, "--budget", "5").stderr


def test_a_users_text_stays_text_on_the_page(tmp_path):
    name = "<script>{{ 7*7 }}$x$"
    folder = begin(tmp_path, name=name, profiles=[{"name": name, "base": "baseline"}])
    drive(folder, by_sleep)
    page = (folder / "tune.html").read_text()
    assert ("<script>" in page, "&lt;script&gt;{{ 7*7 }}$x$" in page) == (False, True)
    assert "{{" not in (folder / "profile.yml").read_text()
