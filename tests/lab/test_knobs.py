import time

import pytest

import vcpe
from support.lab import VCPE, daemon_pid, footprint, playbook, privately, sleeps, succeed, summary
from support.samples import campaign_file

pytestmark = pytest.mark.lab


def knobs(trial):
    return {knob.name: knob for knob in trial.audit.knobs}


def test_knobs_combine_freely_and_the_run_leaves_nothing(no_lab, tmp_path):
    profiles = [
        {"name": "{{ 7*7 }} $(id)", "base": "tuned", "router": "linux", "pinning": False},
        {"name": "it's", "base": "tuned", "datapath": "userspace"},
    ]
    folder = tmp_path / "a {{ folder }}"
    output = succeed(VCPE, "run", campaign_file(tmp_path, profiles=profiles), "-o", folder, cwd=tmp_path)

    assert footprint() == no_lab
    assert output.splitlines()[-1] == f"Report: {folder}/report.html"
    assert [(c["profile"], c["datapath"], c["router"], c["valid_trials"]) for c in summary(folder)["cells"]] == [
        ("{{ 7*7 }} $(id)", "dpdk", "linux", 1),
        ("it's", "userspace", "dpdk", 1),
    ]
    assert {knobs(trial)["pinning"].state for trial in vcpe.load_run(folder).trials} == {"applied"}


def test_it_runs_where_no_hugepages_can_be_had(no_lab, tmp_path):
    setup = "for pool in /sys/kernel/mm/hugepages /sys/devices/system/node; do mount --bind -o ro $pool $pool; done"
    campaign = campaign_file(tmp_path, profiles="tuned", topologies="chain")
    output = succeed(*privately(setup, VCPE, "run", campaign, "-o", tmp_path / "run"))

    assert footprint() == no_lab
    assert "tuned could not have “hugepages: on”, because the pool is read-only here" in output
    (cell,) = summary(tmp_path / "run")["cells"]
    assert (cell["datapath"], cell["valid_trials"], cell["lost"]) == ("dpdk", 1, 0)


def test_a_lone_router_stops_napping_in_a_silence_and_still_forwards(no_lab):
    playbook("site", lab_topology="single")
    time.sleep(0.2)
    # It would nap tens of thousands of times a second, and blocks for 10 ms at a time.
    assert sleeps(daemon_pid("r1"), 0.5) < 500
    assert "changed=0" in playbook("site", lab_topology="single")
    playbook("teardown")
    assert footprint() == no_lab
