import itertools

import pytest

from support.hosts import host_vars
from support.samples import campaign_file, steady, stored_run
from vcpe.analysis.summary import summarise
from vcpe.errors import InputError
from vcpe.node.tuning.plan import reboots_between
from vcpe.report.verdicts import first_screen
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks
from vcpe.spec.profiles import BOOT_KNOBS, KNOBS, SWITCH_KNOBS, Knobs, shipped_profile
from vcpe.spec.testbed import node_for
from vcpe.spec.variations import fit_to_nodes

ABLATION = {"profiles": "tuned", "ablation": "all", "repetitions": 5}


def ablation(folder, **keys):
    return load_campaign(campaign_file(folder, **ABLATION | keys))


def test_each_knob_of_tuned_is_taken_away_alone(tmp_path):
    tuned, *others = ablation(tmp_path).profiles
    assert len(others) == 11
    for profile in others:
        assert [knob for knob, value in profile.knobs if value != getattr(tuned.knobs, knob)] == [profile.without]
    assert others[1].knobs.router == "linux"


def test_what_a_knob_needs_follows_from_its_field():
    tuned = shipped_profile("tuned").knobs.tuned
    planned = [knob for knob, value in tuned.items() if Knobs(**{knob: value}).need_cpu_plan]
    assert planned == ["datapath", "pinning", "hugepages", "isolation", "irq_affinity"]
    assert not Knobs(datapath="userspace").need_cpu_plan
    assert KNOBS.keys() - BOOT_KNOBS == {"datapath", "router", "pinning", "fixed_frequency", *SWITCH_KNOBS}
    local = [name for name, knob in KNOBS.items() if knob.local]
    assert local == ["datapath", "router", "pinning", "hugepages", *SWITCH_KNOBS]


def test_grouping_reboots_once_for_each_knob_that_needs_it(tmp_path):
    plans = {order: plan_blocks(ablation(tmp_path, order=order)) for order in (None, "interleaved")}
    reboots = {order: reboots_between([block.profile for block in blocks]) for order, blocks in plans.items()}
    assert reboots[None] == 7 < 40 < reboots["interleaved"]
    visits = [sorted((block.profile.name, block.trials[0].round) for block in blocks) for blocks in plans.values()]
    assert visits[0] == visits[1]
    unbooted = list(itertools.takewhile(lambda block: block.profile.boot == plans[None][0].profile.boot, plans[None]))
    assert [block.trials[0].round for block in unbooted] == [number for number in range(1, 6) for _ in range(5)]


@pytest.mark.parametrize(
    ("node", "knobs"),
    [
        ({"local": True}, ["datapath", "router", "pinning", "hugepages"]),
        ({"local": "yes", "runtime": "openstack"}, ["datapath", "router", "pinning"]),
        ({"cloud": "theirs", "runtime": "openstack"}, ["router", "pinning"]),
    ],
)
def test_knobs_that_an_inventory_cannot_take_away_are_left_out(tmp_path, node, knobs):
    fitted = fit_to_nodes(ablation(tmp_path), [host_vars(**node)])
    assert [profile.without for profile in fitted.profiles[1:]] == knobs
    assert (len(fitted.knobs_left_out), fitted.grouped) == (11 - len(knobs), False)
    assert fit_to_nodes(fitted, [host_vars(**node)]) == fitted


def test_an_ablation_with_nothing_to_take_is_refused(tmp_path):
    with pytest.raises(InputError, match="isolation cannot be taken away, because a local lab"):
        fit_to_nodes(ablation(tmp_path, ablation="isolation"), [host_vars(local=True)])
    with pytest.raises(InputError, match="baseline has none"):
        ablation(tmp_path, profiles=["baseline", "tuned"])
    with pytest.raises(InputError, match='Did you mean "pinning"'):
        ablation(tmp_path, ablation=["pining"])


def test_variations_run_on_their_references_node(tmp_path):
    mine = {"name": "mine", "base": "tuned"}
    hosts = [host_vars("a"), host_vars("b", mine), host_vars("timer", is_node=False, is_tester=True)]
    assert {node_for(each, hosts).name for each in ablation(tmp_path, profiles=mine, control=True).profiles} == {"b"}


def test_knobs_are_ranked_by_their_effect_with_intervals(tmp_path):
    factors = {"without datapath": 3, "without router": 1.5, "without pinning": 0.5, "without isolation": 1}

    def attempts(trial):
        return [steady(round(40_000 * factors.get(trial.profile, 1)) + 100 * (int(trial.id) % 3))]

    run = stored_run(tmp_path, attempts, **ABLATION | {"ablation": [name[8:] for name in factors]})
    summary = summarise(run)
    assert [(it.rank, it.knob, it.applied) for it in summary.knob_effects] == [
        (1, "datapath", True),
        (2, "pinning", True),
        (3, "router", True),
        (4, "isolation", False),
    ]
    for effect in summary.knob_effects:
        assert (
            0.98 * factors[effect.candidate]
            < effect.low
            < effect.ratio
            < effect.high
            < 1.02 * factors[effect.candidate]
        )
    assert any(it.text.startswith("The knob that bought most was datapath") for it in first_screen(run, summary))
    assert any("To save reboots" in caveat for caveat in summary.caveats)


@pytest.mark.parametrize("bias", [0, 9000])
def test_the_control_shows_a_lab_that_differs_from_itself(tmp_path, bias):
    def attempts(trial):
        again = trial.profile == "baseline again"
        return [steady(40_000 + again * (bias + 500 * (-1) ** trial.round))]

    summary = summarise(stored_run(tmp_path, attempts, control="on", repetitions=6))
    assert (summary.control.false_verdicts, summary.control.biased) == (15 * bool(bias), bool(bias))
    assert any("differs from itself" in caveat for caveat in summary.caveats) == bool(bias)
