"""The nightly job and the report's explanations, against faults that are planted in the real path."""

import json

import pytest

import vcpe
from support.lab import VCPE, run, succeed, summary
from support.relay import cut_cable
from support.samples import campaign_file

pytestmark = [pytest.mark.lab, pytest.mark.usefixtures("shared_lab")]

OFCTL = ("env", "OVS_RUNDIR=/run/vcpe/switch", "ovs-ofctl", "--timeout=10")


@pytest.mark.slow
def test_a_night_that_is_half_as_slow_again_fails_its_gate(compile_c, tmp_path):
    gate = {"metric": "latency_p50", "max_slowdown": "20 %"}
    keys = {"profiles": "tuned", "rate": "200 pps", "warmup": "0.1 s", "drain": "0.3 s", "repetitions": 10}
    campaign, history = campaign_file(tmp_path, gates=gate, **keys), tmp_path / "history"
    with cut_cable(compile_c, tmp_path) as (inventory, relay):
        nightly = (VCPE, "nightly", campaign, "-i", inventory, "--history", history)
        with relay(200, seconds=400):
            assert "Later nights" in succeed(*nightly, timeout=400)
        usual_us = summary(history / "latest")["cells"][0]["latency_us"]["p50"]
        with relay(200 + round(usual_us / 2), seconds=400):
            done = run(*nightly, timeout=400)

    assert done.returncode == 1
    assert "Failed gate 1: tuned, single, 256: latency_p50 is 1." in done.stderr
    assert summary(history / "latest")["gates"][0]["value"] == pytest.approx(1.5, abs=0.2)
    assert "<failure" in (history / "latest/junit.xml").read_text()
    nights = json.loads((history / "trend.json").read_text())["nights"]
    assert [night["state"] for night in nights] == ["passed", "gate failed"]


def test_drops_in_the_switch_and_in_a_router_are_each_put_at_their_hop(tmp_path):
    """One of the ten flows each way: the switch drops it, or hands it to the router with its TTL spent."""
    campaign = campaign_file(tmp_path, profiles="tuned", flows=10, duration="2.5 s", warmup=0, drain="0.3 s")
    succeed(*OFCTL, "add-flow", "br-vcpe", "udp,in_port=r1-wan,udp_src=49181,actions=drop")
    succeed(*OFCTL, "add-flow", "br-vcpe", "udp,in_port=wan,udp_src=49181,actions=mod_nw_ttl:1,normal")
    try:
        printed = succeed(VCPE, "run", campaign, "-o", tmp_path / "run")
    finally:
        succeed(*OFCTL, "del-flows", "br-vcpe", "udp,udp_src=49181")
    (trial,) = (trial for trial in vcpe.load_run(tmp_path / "run").trials if trial.valid)
    up, down = (stream.lost for stream in trial.streams)
    assert (up, down) == pytest.approx((50, 50), abs=3)
    assert [(loss.direction, loss.place, loss.frames, loss.drops) for loss in trial.losses] == [
        ("upstream", "in the switch, between its ports r1-wan and wan", up, {}),
        ("downstream", "in router r1", pytest.approx(down, abs=2), {"ttl_expired": down}),
    ]
    assert "in router r1" in printed


def test_an_ablation_takes_what_this_lab_has_and_spikes_come_with_the_nodes_activity(tmp_path):
    keys = {"profiles": "tuned", "ablation": ["datapath", "isolation"], "sampling": "100 ms", "duration": "1 s"}
    printed = succeed(VCPE, "run", campaign_file(tmp_path, **keys), "-o", tmp_path / "run")
    assert "The ablation leaves out isolation, because a local lab" in printed
    assert [effect["knob"] for effect in summary(tmp_path / "run")["knob_effects"]] == ["datapath"]

    trials = {trial.profile: trial for trial in vcpe.load_run(tmp_path / "run").trials if trial.valid}
    for trial in trials.values():
        assert trial.activity.spikes[0].delay_ns == trial.max_ns
        assert {"steal_ms", "upcalls", "waited_us"} <= set(trial.activity.spikes[0].rates)
        assert min(trial.activity.usual[name] for name in ("interrupts", "context_switches")) > 0
    # Each way, a frame enters the switch twice.
    assert trials["tuned"].activity.usual["pmd_packets"] == pytest.approx(800, rel=0.1)
    assert [trials[name].audit.costs.polled_cpus for name in ("tuned", "without datapath")] == [2, 1]
    assert "What came with a spike" in (tmp_path / "run/report.html").read_text()
