"""Whole runs on the real path, against faults whose size is known and against another tool's reading."""

import os
import signal
import time
from collections import Counter

import pytest

import vcpe
from support.lab import VCPE, background, daemon_pid, run, running_tester, succeed, summary, wait_for
from support.relay import cut_cable
from support.samples import campaign_file

pytestmark = [pytest.mark.lab, pytest.mark.usefixtures("shared_lab")]

TUNED = {"profiles": "tuned"}


@pytest.fixture
def through_relay(compile_c, tmp_path):
    def measure(name, delay_us, faults):
        # At this rate 5 ms falls between two sends, so the relay and the tester do not want their core at once.
        campaign = campaign_file(tmp_path, **TUNED, rate="250 pps", duration="4 s", drain="0.3 s")
        with relay(delay_us, faults):
            succeed(VCPE, "run", campaign, "-i", inventory, "-o", tmp_path / name)
        (trial,) = [trial for trial in vcpe.load_run(tmp_path / name).trials if trial.valid]
        return summary(tmp_path / name)["cells"][0], trial

    with cut_cable(compile_c, tmp_path) as (inventory, relay):
        yield measure


def test_planted_faults_are_measured(through_relay):
    clean, _ = through_relay("clean", delay_us=0, faults=0)
    planted, trial = through_relay("planted", delay_us=5000, faults=1)

    assert (clean["lost"], clean["duplicates"], clean["reordered"]) == (0, 0, 0)
    for figure in ("min", "p50"):
        assert planted["latency_us"][figure] - clean["latency_us"][figure] == pytest.approx(5000, rel=0.02)
    for stream in trial.streams:
        at = Counter(sequence % 100 for sequence in range(stream.sent))
        assert stream.sent >= 990
        assert (stream.lost, stream.duplicates, stream.reordered) == (at[10], at[30] + at[31], at[50] + at[60] + at[70])
    assert (planted["lost"], planted["duplicates"], planted["reordered"]) == (20, 40, 60)


def test_a_frozen_tester_gives_an_invalid_attempt_and_a_retry(tmp_path):
    campaign = campaign_file(tmp_path, **TUNED, duration="2 s")
    with background(VCPE, "run", campaign, "-o", tmp_path / "run") as command:
        pid = wait_for(lambda: running_tester(2))
        time.sleep(0.6)
        os.kill(pid, signal.SIGSTOP)
        time.sleep(0.5)
        os.kill(pid, signal.SIGCONT)
        assert command.wait(120) == 0

    frozen, *_, retried = vcpe.load_run(tmp_path / "run").trials
    assert (frozen.valid, retried.valid, retried.id) == (False, True, frozen.id)
    assert "the tester skipped" in frozen.invalid_reasons[0]
    assert [stream.lost for stream in frozen.streams] == [0, 0]
    assert all(stream.due_latency.max_ns > 490e6 and not stream.outages for stream in frozen.streams)
    assert summary(tmp_path / "run")["cells"][0]["sent"] == sum(stream.sent for stream in retried.streams)


def test_a_router_moved_by_hand_fails_the_audit_which_only_an_override_gets_past(tmp_path):
    router = daemon_pid("r1")
    pinned = os.sched_getaffinity(router)
    os.sched_setaffinity(router, os.sched_getaffinity(0))
    done = run(VCPE, "run", campaign_file(tmp_path, **TUNED), "-o", tmp_path / "run")
    ignored = succeed(VCPE, "run", tmp_path / "campaign.yml", "-o", tmp_path / "anyway", "--ignore-audit")
    os.sched_setaffinity(router, pinned)

    assert done.returncode == 1
    assert "- tuned was measured although its audit failed. local: pinning should be on" in ignored
    assert "local: pinning should be on" in done.stderr
    assert '"failed"' in (tmp_path / "run/audits/00001-1.json").read_text()
    assert not (tmp_path / "run/trials").exists()


def test_the_probe_names_the_switch_that_drops(tmp_path):
    ofctl = ("env", "OVS_RUNDIR=/run/vcpe/switch", "ovs-ofctl", "--timeout=10")
    succeed(*ofctl, "add-flow", "br-vcpe", "ip,in_port=r1-wan,actions=drop")
    done = run(VCPE, "run", campaign_file(tmp_path, **TUNED), "-o", tmp_path / "run")
    succeed(*ofctl, "del-flows", "br-vcpe", "ip,in_port=r1-wan")

    assert done.returncode == 3
    assert "upstream frames stop in the switch, between its ports r1-wan and wan" in done.stderr
    assert "downstream" not in done.stderr
    assert not (tmp_path / "run/trials").exists()
