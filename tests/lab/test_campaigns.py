"""Soaks, searches, neighbours, replays and the DPDK back end, as whole runs on the real path."""

import math
import os
import signal
import time

import pytest

import vcpe
from support import ROOT
from support.captures import START_NS, pcap, udp
from support.lab import VCPE, background, daemon_pid, running_tester, succeed, summary, wait_for
from support.samples import campaign_file
from vcpe.records.pool import Pool

pytestmark = [pytest.mark.lab, pytest.mark.usefixtures("shared_lab")]

BASELINE = {"profiles": "baseline", "drain": "0.2 s"}


def measured(folder, *options, **keys):
    succeed(VCPE, "run", campaign_file(folder, **BASELINE | keys), "-o", folder / "run", *options)
    return [trial for trial in vcpe.load_run(folder / "run").trials if trial.valid], summary(folder / "run")


def test_a_capture_is_replayed_beside_a_neighbour_and_the_floor_is_stored(tmp_path):
    pairs = [
        (START_NS + n * 10_000_000 + second * 2_000_000, udp(bytes(954 if second else 54)))
        for n in range(50)
        for second in (0, 1)
    ]
    (tmp_path / "pairs.pcap").write_bytes(pcap(pairs))
    campaign = campaign_file(tmp_path, **BASELINE, frames="pairs.pcap", neighbours=["none", "cpu"], duration="2 s")
    with background(VCPE, "run", campaign, "-o", tmp_path / "run") as command:
        wait_for(lambda: "stress-ng-cpu" in succeed("ps", "-eo", "comm"))
        assert command.wait(120) == 0
    assert "stress-ng" not in succeed("sh", "-c", "ps -eo stat=,comm= | grep -v ^Z")

    found = summary(tmp_path / "run")
    assert [cell["factors"] for cell in found["cells"]] == [{"neighbour": "none"}, {"neighbour": "cpu"}]
    assert found["cells"][0]["send_gap_us"]["mean"] == pytest.approx(4990, rel=0.03)
    # The middle of the short gaps and of the long ones. A late wake-up lengthens one gap and shortens the next.
    for stream in next(trial for trial in vcpe.load_run(tmp_path / "run").trials if trial.valid).streams:
        assert [Pool.of([stream.send_gap]).percentile_ns(it) for it in (25, 75)] == pytest.approx([2e6, 8e6], abs=5e5)
    assert 0 < found["floor"]["latency_us"]["p50"] < found["cells"][0]["latency_us"]["p50"]


@pytest.mark.slow
def test_a_killed_soak_resumes_with_its_intervals_and_leaves_out_a_frozen_one(tmp_path):
    campaign = campaign_file(tmp_path, **BASELINE, rate="200 pps", duration="10 s", interval="1 s")
    with background(VCPE, "run", campaign, "-o", tmp_path / "run") as command:
        pid = wait_for(lambda: running_tester(10))
        time.sleep(3.7)
        os.kill(pid, signal.SIGKILL)
        killed_ns = time.time_ns()
        assert (command.wait(120), "the tester ended too early" in command.stderr.read()) == (3, True)
    (crashed,) = vcpe.load_run(tmp_path / "run").trials
    with background(VCPE, "run", campaign, "-o", tmp_path / "run", "--resume") as command:
        pid = wait_for(lambda: running_tester(10 - len(crashed.intervals)))
        time.sleep(2.5)
        os.kill(pid, signal.SIGSTOP)
        time.sleep(0.3)
        os.kill(pid, signal.SIGCONT)
        assert command.wait(120) == 0

    (frozen,) = vcpe.load_run(tmp_path / "run").trials
    assert (frozen.valid, frozen.intervals[: len(crashed.intervals)]) == (True, crashed.intervals)
    assert any("has a gap of" in caveat for caveat in summary(tmp_path / "run")["caveats"])
    assert crashed.invalid_reasons[0].startswith("it was cut short after")
    assert killed_ns - crashed.intervals[-1].started_unix_ns - crashed.intervals[-1].duration_ns < 1.3e9
    valid = [interval for interval in frozen.intervals if not interval.invalid_reasons]
    assert len(frozen.intervals) == 10 > len(valid)
    assert frozen.streams[0].sent == frozen.streams[0].latency.count == sum(it.streams[0].sent for it in valid) > 0


def test_a_soak_goes_on_through_the_outage_of_a_living_router(tmp_path):
    campaign = campaign_file(tmp_path, **BASELINE, rate="100 pps", duration="8 s", interval="1 s")
    with background(VCPE, "run", campaign, "-o", tmp_path / "run", "-v") as command:
        wait_for(lambda: running_tester(8))
        for forwards, wait_s in ((1, 1), (0, 3), (1, 0)):
            succeed("ip", "netns", "exec", "vcpe-r1", "sysctl", f"net.ipv4.ip_forward={forwards}")
            time.sleep(wait_s)
        assert (command.wait(120), "Nothing comes back, so the node" in command.stderr.read()) == (0, True)
    first = vcpe.load_run(tmp_path / "run").trials[0]
    assert (first.fault, len(first.intervals)) == (None, 8)
    assert sum(part.streams[0].lost for part in first.intervals) == pytest.approx(300, abs=40)
    outages = [it for it in summary(tmp_path / "run")["cells"][0]["outages"] if it["attempt"] == first.name]
    assert [it["duration_ns"] for it in outages] == pytest.approx([3e9] * 2, abs=4e8)


@pytest.mark.slow
def test_a_router_that_is_paused_in_a_soak_gives_an_outage_and_fails_the_loss_gate(tmp_path):
    keys = {"profiles": "tuned", "rate": "2000 pps", "duration": "20 s", "interval": "2 s", "drain": "0.5 s"}
    campaign = campaign_file(tmp_path, gates={"metric": "loss", "max": "0.1 %"}, **keys)
    with background(VCPE, "run", campaign, "-o", tmp_path / "run") as command:
        wait_for(lambda: running_tester(20))
        time.sleep(3)
        os.kill(daemon_pid("r1"), signal.SIGSTOP)
        paused_ns = time.time_ns()
        time.sleep(4)
        os.kill(daemon_pid("r1"), signal.SIGCONT)
        resumed_ns = time.time_ns()
        assert (command.wait(120), "The longest outage of tuned lasted" in command.stdout.read()) == (1, True)
    found = summary(tmp_path / "run")
    assert (found["gates"][0]["state"], len(found["cells"][0]["outages"])) == ("failed", 2)
    for outage in found["cells"][0]["outages"]:
        # The router's queue holds the first frames, and delivers them late.
        assert -0.05e9 < outage["started_unix_ns"] - paused_ns < 0.7e9
        assert outage["started_unix_ns"] + outage["duration_ns"] == pytest.approx(resumed_ns, abs=1e8)


@pytest.mark.slow
def test_rounds_are_added_until_a_gate_has_its_frames_with_poisson_spacing(tmp_path):
    keys = {"rate": "500 pps", "spacing": "poisson", "frames": [64, 256], "max_repetitions": 12}
    _, found = measured(tmp_path, "--strict", gates={"metric": "loss", "max": "0.5 %", "frames": 64}, **keys)
    assert [(cell["frame"], cell["valid_trials"]) for cell in found["cells"]] == [("64", 4), ("256", 1)]
    assert (found["gates"][0]["state"], found["valid_trials"], found["planned_trials"]) == ("passed", 5, 5)
    gaps_us = found["cells"][0]["send_gap_us"]
    assert (gaps_us["mean"], gaps_us["p50"]) == pytest.approx((2000, 2000 * math.log(2)), rel=0.15)


@pytest.mark.slow
def test_a_search_finds_the_rate_of_a_shaped_link(tmp_path):
    measured(tmp_path, rate="100 pps")
    (tmp_path / "search").mkdir()
    # 1514 bytes without the FCS, at 250 frames a second: so slow that the machine's own stalls cost no slots.
    shape = "tc -n vcpe-r1 qdisc {} dev wan root tbf rate 3028kbit burst 9084 limit 12112"
    succeed(*shape.format("add").split())
    try:
        search = {"min": "190 pps", "max": "290 pps", "duration": "6 s", "trials": 1, "loads": "50 %"}
        (_, at_half), found = measured(tmp_path / "search", frames=1518, rate=None, warmup="1 s", search=search)
    finally:
        succeed(*shape.format("delete").split()[:8])
    (rates,) = found["searches"]
    assert [rates[name]["median"] for name in ("ndr_pps", "pdr_pps")] == pytest.approx([250, 250], rel=0.02)
    assert rates["ndr_pps"]["limits"] == ["device"]
    assert (at_half.factors, at_half.streams[0].pps) == ({"load": "50 %"}, pytest.approx(125, rel=0.02))


def test_the_inventory_chooses_the_dpdk_back_end(tmp_path):
    inventory = tmp_path / "hosts.yml"
    inventory.write_text((ROOT / "inventories/local/hosts.yml").read_text() + "      lab_tester_backend: dpdk\n")
    (trial,), _ = measured(tmp_path, "-i", inventory, frames="g711", rate="4 calls", duration="1 s")
    assert (trial.backend, "CLOCK_MONOTONIC" in trial.clock) == ("dpdk", True)
    assert [(it.pps, it.flows, it.lost, it.hops) for it in trial.streams] == [(200, 4, 0, (1, 1))] * 2
