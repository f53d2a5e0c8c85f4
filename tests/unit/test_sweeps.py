import base64
import json
import re

import pytest

from support.cli import output
from support.hosts import local
from support.samples import campaign_file, stored_run
from support.searches import showing
from vcpe.analysis.environment import describe_environment
from vcpe.errors import InputError
from vcpe.report import build
from vcpe.spec.campaign import Campaign
from vcpe.spec.loader import load_campaign
from vcpe.spec.plan import plan_blocks
from vcpe.spec.variations import fit_to_nodes
from vcpe.wan.reporting import report_of

DOZING = {"name": "dozing", "base": "tuned", "pmd_sleep": ["50 us", "0.5 ms"]}
RATES = [f"{pps} pps" for pps in (100, 200, 400, 800, 1600)]


def load(tmp_path, **keys):
    campaign = load_campaign(campaign_file(tmp_path, **keys))
    assert Campaign.model_validate_json(campaign.model_dump_json()) == campaign
    return campaign


def test_a_list_for_a_knob_makes_profiles_which_a_gate_and_a_later_profile_name_together(tmp_path):
    loose = {"name": "loose", "base": "dozing", "datapath": ["dpdk", "userspace"]}
    gate = {"metric": "loss", "max": "0 %", "profiles": "Dozing"}
    campaign = load(tmp_path, profiles=[DOZING, loose], gates=gate, control=True)
    assert [(it.name, it.knobs.pmd_sleep) for it in campaign.profiles] == [
        ("dozing pmd_sleep=50us", 50),
        ("dozing pmd_sleep=500us", 500),
        ("loose pmd_sleep=50us datapath=dpdk", 50),
        ("loose datapath=userspace", 0),
        ("loose pmd_sleep=500us datapath=dpdk", 500),
        ("dozing pmd_sleep=50us again", 50),
    ]
    assert campaign.gates[0].profiles == tuple(it.name for it in campaign.profiles[:2])


def test_lists_of_tenants_rules_rates_and_flows_make_cells_that_send_what_they_say(tmp_path):
    branch = {"name": "branch", "functions": [{"firewall": {"rules": [10, 1000]}}], "tenants": [1, 3]}
    keys = {"topologies": branch, "rate": RATES[:2], "downstream": {"flows": [1, 8]}, "profiles": "tuned"}
    campaign = load(tmp_path, **keys, gates={"metric": "loss", "max": "0 %", "topologies": "branch"})
    found = {
        (block.topology.name, *it.factors.values()): (
            *(block.topology.functions[0].rules, it.traffic.tenants),
            *((stream.pps, stream.flows) for stream in it.traffic.streams),
        )
        for block in plan_blocks(campaign)
        for it in block.trials
    }
    assert (len(found), campaign.trial_count, len(campaign.gates[0].topologies)) == (16, 16, 4)
    assert found["branch rules=1000 tenants=3", "200 pps", "8"] == (1000, 3, (200, 1), (200, 8))
    assert found["branch rules=10 tenants=1", "100 pps", "1"] == (10, 1, (100, 1), (100, 1))


def test_a_streams_flows_are_a_factor_only_where_they_are_listed(tmp_path):
    streams = {
        "voice": {"frame": "g711", "rate": ["1 call", "2 calls"]},
        "data": {"frame": 64, "rate": RATES[0], "flows": [1, 9]},
    }
    campaign = load(tmp_path, frames=None, rate=None, streams=streams)
    assert campaign.cases[-1].factors == {"voice rate": "2 calls", "data flows": "9"}


def test_two_alike_functions_are_told_apart_by_their_places(tmp_path):
    functions = [{"firewall": {"rules": [1, 2]}}, {"firewall": {"rules": [3, 4]}}, {"nat": {"flows": [50, 60]}}]
    campaign = load(tmp_path, topologies={"name": "a", "functions": functions})
    assert campaign.topologies[-1].name == "a 1.firewall.rules=2 2.firewall.rules=4 nat.flows=60"


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        ({"rate": ["1 kpps", "1000 pps"]}, "rate lists one twice"),
        ({"rate": []}, "rate is empty"),
        ({"rate": RATES, "upstream": {"rate": "1 kpps"}, "downstream": {"rate": "1 kpps"}}, "neither direction uses"),
        ({"profiles": [DOZING | {"pmd_sleep": [50, 500]}]}, 'pmd_sleep "50" has no unit'),
        ({"profiles": [DOZING | {"pmd_sleep": "50 us, 500 us"}]}, "Put a list in brackets"),
        ({"profiles": [DOZING | {"pmd_sleep": "11 ms"}]}, "up to 10 ms"),
        ({"profiles": [DOZING | {"base": "baseline"}]}, "pmd_sleep does nothing on the kernel datapath"),
        ({"profiles": [DOZING | {"queue_size": 1000}]}, "Give 512 or 1024"),
        ({"profiles": ["gone.yml"]}, 'names the file "gone.yml"'),
        ({"rate": RATES, "flows": list(range(1, 300))}, "has 1,495 combinations"),
    ],
)
def test_a_bad_list_is_refused_at_its_line(tmp_path, keys, told):
    with pytest.raises(InputError, match=rf"campaign.yml:\d+: .*{told}"):
        load(tmp_path, **keys)


def test_a_knob_that_the_lab_cannot_turn_is_not_swept(tmp_path):
    campaign = load(tmp_path, profiles=[DOZING | {"isolation": [True, False]}])
    with pytest.raises(InputError, match="isolation cannot be varied, because a local lab"):
        fit_to_nodes(campaign, [local().vars])


def test_the_plan_begins_with_the_count_and_the_time(tmp_path):
    told = output("plan", campaign_file(tmp_path, profiles=[DOZING], rate=RATES)).splitlines()
    assert told[:2] == ["campaign: 10 trials in 2 blocks, about 25 s.", "2 profiles × 1 chain × 5 cases × 1 round."]


def by_rate(tmp_path, *points, **keys):
    """Each point is a delay in µs, one for each round, or None for heavy loss."""

    def attempts(trial):
        point = points[RATES.index(trial.factors["rate"].replace(",", ""))]
        delay_us = point[trial.round - 1] if isinstance(point, tuple) else (point or 900) + trial.round
        return [showing(delay_us, trial.traffic.streams[0].pps / 2000, lost=0 if point else 100)]

    keys = {"profiles": "baseline", "rate": RATES[::-1], "repetitions": 3} | keys
    return report_of(stored_run(tmp_path, attempts, **keys))


@pytest.mark.parametrize(
    ("points", "knee"),
    [
        ((100, 100, 110, 600, 3000), 400),
        ((100, 90, 80, 80, None), 800),
        ((100, 120, 150, 190, 260), None),
        ((100, 200, 400, 800, 1600), None),
        ((100, 100, 900, 100, 120), None),
        ((100, (100, 9000, 100), 100, 600, None), 400),
        ((100, 100, 100, 100, (90, 300, 900)), None),
        ((None,) * 5, None),
    ],
)
def test_the_knee_is_where_the_curve_leaves_its_flat_stretch_for_good(tmp_path, points, knee):
    (curve,) = by_rate(tmp_path, *points).summary.sweeps[0].curves
    assert [it.level.value for it in curve.points] == [100, 200, 400, 800, 1600]
    assert (curve.knee and curve.knee.value) == knee


def test_the_report_draws_the_gated_figure_with_intervals_the_limit_and_the_knee(tmp_path):
    report = by_rate(tmp_path, 100, 100, 110, 600, None, gates={"metric": "latency_mean", "max": "300 us"})
    build.write_files(report, tmp_path / "run")
    (sweep,) = json.loads((tmp_path / "run/summary.json").read_text())["sweeps"]
    first = sweep["curves"][0]["points"][0]

    assert (sweep["metric"], first["limit_us"], first["cpus"]) == ("latency_mean", 300, 0.05)
    assert first["low_us"] < first["value_us"] == 102 < first["high_us"]
    told = "The knee of baseline is at rate 400 pps: its mean latency is 112 µs there, and 602 µs at 800 pps"
    assert any(line.text.startswith(told) for line in report.first_screen)
    (drawn,) = re.findall(
        r'alt="By rate: mean latency[^"]*" src="[^,]*,([^"]*)', (tmp_path / "run/report.html").read_text()
    )
    assert all(mark in base64.b64decode(drawn).decode() for mark in (">knee<", "stroke-dasharray", ">rate, pps<"))
    assert describe_environment(report.run).campaign["upstream"].count(" or ") == 4


def test_a_sweep_of_a_knob_is_one_curve_and_one_sentence(tmp_path):
    def attempts(trial):
        return [showing(400, 0.2) if "500" in trial.profile else showing(60, 0.5)]

    report = report_of(stored_run(tmp_path, attempts, profiles=["baseline", DOZING]))
    assert [[curve.name for curve in it.curves] for it in report.summary.sweeps] == [["dozing"]] * 2
    (told,) = [line.text for line in report.first_screen if line.text.startswith("From pmd_sleep 50 µs to 500 µs")]
    assert "and its CPU time from 0.50 to 0.20 CPUs" in told


def test_what_all_levels_lack_is_said_once(tmp_path):
    profile = DOZING | {"pmd_sleep": [f"{us} us" for us in range(1, 7)]}
    report = report_of(stored_run(tmp_path, lambda trial: [showing(60)], profiles=[profile]))
    (told,) = [it for it in report.summary.caveats if "could not have" in it]
    assert "dozing pmd_sleep=4us and 2 more could not have “realtime_kernel: on”" in told
