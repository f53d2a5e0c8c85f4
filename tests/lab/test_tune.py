"""Sweeps, the switch's knobs and vcpe tune on the real path."""

import itertools
import json
import signal

import pytest
import yaml

import vcpe
from support.lab import VCPE, background, footprint, playbook, run, succeed, summary, wait_for
from support.relay import IN_TESTER, cut_cable
from support.samples import campaign_file

pytestmark = pytest.mark.lab

TURNED = {"pmd_sleep": "500 us", "tx_flush": "20 us", "queue_count": 2, "queue_size": 1024, "emc": False, "smc": True}
# The median, which one stall of the host does not move.
CALLS = {"profiles": "tuned", "frames": "g711", "rate": "10 calls", "duration": "1 s", "max_repetitions": 12}


def answer(folder):
    return json.loads((folder / "tune.json").read_text())


def median_within(limit):
    return {"metric": "latency_p50", "max": limit}


def test_each_knob_of_the_switch_is_read_back_and_a_sleeping_pmd_costs_less(no_lab, tmp_path):
    profiles = [
        {"name": "turned", "base": "tuned", "pmd_count": 1, **TURNED},
        {"name": "xdp", "base": "baseline", "datapath": "afxdp", "pinning": True},
    ]
    succeed(VCPE, "run", campaign_file(tmp_path, profiles=profiles, flows=16, duration="1 s"), "-o", tmp_path / "run")

    assert footprint() == no_lab
    audits = {trial.profile: trial.audit for trial in vcpe.load_run(tmp_path / "run").trials}
    read = {knob.name: knob.found for knob in audits["turned"].knobs if knob.state == "applied"}
    assert [read[name] for name in ("pmd_count", *TURNED)] == ["1", "500 us", "20 us", "2", "1024", "off", "on"]
    turned, xdp = summary(tmp_path / "run")["cells"]
    assert (turned["lost"], xdp["lost"], xdp["datapath"]) == (0, 0, "afxdp")
    assert 0 < turned["usage"]["switch"] < xdp["usage"]["switch"] / 2 < 0.55
    assert (turned["usage"]["functions"] > 0, xdp["usage"]["functions"]) == (True, 0)


def test_a_killed_search_resumes_repeats_no_trial_and_its_profile_runs(no_lab, tmp_path):
    keys = {"profiles": "baseline", "duration": "0.4 s", "gates": median_within("50 ms")}
    campaign = campaign_file(tmp_path, **keys, tune={"datapath": ["userspace", "afxdp"]})
    folder = tmp_path / "search"
    with background(VCPE, "tune", campaign, "-o", folder) as command:
        wait_for(lambda: len(list(folder.glob("runs/*/trials/*.json"))) >= 3)
        command.send_signal(signal.SIGKILL)
    before = {path: path.read_bytes() for path in folder.glob("runs/*/trials/*.json")}
    told = succeed(VCPE, "tune", "-o", folder, "--resume")

    assert footprint() == no_lab
    assert "The cheapest profile that meets the SLA is baseline datapath=userspace." in told
    assert all(path.read_bytes() == content for path, content in before.items())
    valid = [it for path in folder.glob("runs/*") for it in vcpe.load_run(path).trials if it.valid]
    assert (
        len(valid)
        == answer(folder)["trials"]
        == sum(len(vcpe.load_run(it).finished_ids()) for it in folder.glob("runs/*"))
    )
    assert yaml.safe_load((folder / "profile.yml").read_text()) == {
        "name": "winner",
        "base": "baseline",
        "datapath": "userspace",
    }


@pytest.mark.slow
def test_latency_rises_as_cpu_time_falls_with_the_pmds_sleep(no_lab, tmp_path):
    profile = {"name": "dozing", "base": "tuned", "pmd_sleep": ["0 us", "100 us", "1 ms"]}
    keys = {"profiles": [profile], "spacing": "poisson", "duration": "2 s", "repetitions": 3}
    succeed(VCPE, "run", campaign_file(tmp_path, **keys), "-o", tmp_path / "run")

    points = summary(tmp_path / "run")["sweeps"][0]["curves"][0]["points"]
    assert len(points) == 3
    assert all(a["value_us"] < b["value_us"] and a["cpus"] > b["cpus"] for a, b in itertools.pairwise(points)), points


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "datapath"), [("5 ms", "userspace"), ("150 us", "dpdk"), ("1 us", None)])
def test_a_loose_sla_polls_nothing_a_tight_one_takes_dpdk_and_none_meets_an_impossible_one(
    no_lab, tmp_path, limit, datapath
):
    space = {"datapath": ["userspace", "dpdk"], "router": ["linux", "dpdk"]}
    campaign = campaign_file(tmp_path, **CALLS, topologies="chain-3", gates=median_within(limit), tune=space)
    done = run(VCPE, "tune", campaign, "-o", tmp_path / "search", timeout=600)

    found = answer(tmp_path / "search")
    assert (done.returncode, (found["winner"] or {}).get("datapath")) == (0 if datapath else 1, datapath), done.stdout
    assert ("and reserves none" in done.stdout, "The nearest is" in done.stdout) == (
        datapath == "userspace",
        not datapath,
    )


@pytest.mark.slow
def test_behind_a_shaped_link_the_capacity_is_the_tenants_that_it_holds(no_lab, compile_c, tmp_path):
    # With its tag and without its FCS, a tenant's 200 frames a second are 1.6 Mbit/s. So the link holds five.
    shape = """ip link add cable up type bridge; ip link set far master cable; ip link set lan0 master cable
    tc qdisc add dev lan0 root tbf rate 8800kbit burst 60000 limit 20000"""
    keys = {"profiles": "baseline", "frames": 1000, "warmup": "1 s", "duration": "2 s", "drain": "0.3 s"}
    campaign = campaign_file(tmp_path, **keys, gates={"metric": "loss", "max": "1 %"}, tune={"raise": "tenants"})
    playbook("site", lab_profile="baseline", lab_topology="single")
    with cut_cable(compile_c, tmp_path) as (inventory, _):
        succeed(*IN_TESTER, "sh", "-ec", shape)
        told = succeed(VCPE, "tune", campaign, "-i", inventory, "-o", tmp_path / "search", timeout=600)
    playbook("teardown")

    assert "baseline holds 5 tenants within the SLA. What gave way first, at 6 tenants: loss" in told
