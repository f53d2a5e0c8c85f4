import pytest

from support.hosts import local, local_audit
from support.samples import campaign_file, measurement
from vcpe.errors import InputError
from vcpe.host.shell import Host, Result
from vcpe.measure.activity import Sample
from vcpe.measure.clocks import ClockMatch
from vcpe.measure.companions import COMPANIONS, companions_of
from vcpe.records.node_view import NodeView
from vcpe.runtimes.running import Running, RunningSwitch
from vcpe.spec.campaign import Campaign
from vcpe.spec.dimensions import DIMENSIONS
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks

BOTH = {"neighbours": ["none", "cpu"], "sampling": ["off", "100 ms"]}
SEARCH = {"rate": None, "search": {"max": "1 Mpps", "loads": ["50 %", "90 %"]}}


def load(folder, **keys):
    return load_campaign(campaign_file(folder, **keys))


def trials(campaign):
    return [trial for block in plan_blocks(campaign) for trial in block.trials]


def test_each_dimension_has_its_companion():
    """But for the tracer, which both hosts have a part in."""
    assert {*COMPANIONS, "trace"} == DIMENSIONS.keys()


@pytest.mark.parametrize("keys", [{}, BOTH, BOTH | SEARCH, {"sampling": "1 s", "neighbours": "cpu"}])
def test_the_count_of_trials_is_the_plans(tmp_path, keys):
    campaign = load(tmp_path, frames=[64, 256], **keys)
    assert campaign.trial_count == len({(it.key, it.round) for it in trials(campaign)})
    assert Campaign.model_validate(campaign.plain()) == campaign


def test_a_trial_has_the_companions_of_its_levels(tmp_path):
    chain = Running(profile="p", topology="t", endpoints=(), vnfs=())
    found = {tuple(it.factors.values()): companions_of(it, chain) for it in trials(load(tmp_path, **BOTH))}
    neighbour, sampler = COMPANIONS["neighbour"], COMPANIONS["sampling_s"]
    assert found == {
        ("none", "off"): [],
        ("none", "0.1 s"): [sampler],
        ("cpu", "off"): [neighbour],
        ("cpu", "0.1 s"): [neighbour, sampler],
    }


@pytest.mark.parametrize("is_ours", [True, False])
def test_companions_start_at_their_levels_and_give_what_they_saw(tmp_path, is_ours):
    trial, seen = trials(load(tmp_path, neighbours="cache", sampling="2 s"))[0], measurement()
    times_ns = seen.started_unix_ns - 1, seen.started_unix_ns + seen.duration_ns + 1
    log = "".join(Sample(unix_ns=ns, own_cpu_ns=0, counts={"steal_ms": 0}).model_dump_json() + "\n" for ns in times_ns)
    scripts = []
    host = Host("node", lambda script, _: scripts.append(script) or Result(0, log * ("wc -l" in script), ""))
    switch = RunningSwitch(run_dir="/run/switch", bridges=(), ports={}) if is_ours else None
    scene = host, trial, Running(profile="", topology="", endpoints=(), vnfs=(), switch=switch), local_audit("tuned")
    found = {}
    for companion in companions_of(trial, scene[2]):
        companion.start(*scene, local())
        found |= companion.stop(*scene, seen, ClockMatch())
    started = [any(words in script for script in scripts) for words in ("--cache-no-affinity", "--period=2.0 ")]
    assert any("--functions" in script for script in scripts) == is_ours
    activity = NodeView(**found).activity
    assert (*started, activity and activity.period_s) == (True, is_ours, 2 if is_ours else None)


def test_one_period_names_no_cell_and_no_search_is_sampled(tmp_path):
    planned = trials(load(tmp_path, sampling="1 s", neighbours="cpu", **SEARCH))
    found = {(*it.factors, it.neighbour, it.sampling_s) for it in planned}
    assert found == {("neighbour", "cpu", None), ("neighbour", "load", "cpu", 1)}


def test_a_gate_selects_a_level_in_any_spelling(tmp_path):
    gate = {"metric": "loss", "max": "1 %", "sampling": ["100ms", "No"]}
    assert load(tmp_path, gates=gate, **BOTH).gates[0].factors == {"sampling": ("0.1 s", "off")}
    with pytest.raises(InputError, match='the campaign has no "sampling" to choose from'):
        load(tmp_path, gates=gate, sampling="100 ms")


def test_a_huge_product_is_refused_without_listing_it(tmp_path, monkeypatch):
    monkeypatch.setattr(Campaign, "first_cases", property(lambda _: pytest.fail("the cases were listed")))
    keys = {"frames": list(range(64, 1064)), "sampling": [f"{ms} ms" for ms in range(50, 1050)], "repetitions": 1}
    with pytest.raises(InputError, match="has 2,000,000 trials"):
        load(tmp_path, **keys, gates={"metric": "loss", "max": "1 %"})
