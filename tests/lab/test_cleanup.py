import contextlib
import os
import signal

import pytest

from support.lab import VCPE, ansible_wakes, background, footprint, run, running_tester, succeed, wait_for
from support.samples import campaign_file

pytestmark = [pytest.mark.lab, pytest.mark.untimed]


@contextlib.contextmanager
def mid_trial(tmp_path, seconds, profiles="tuned", **keys):
    campaign = campaign_file(tmp_path, profiles=profiles, duration=f"{seconds} s", **keys)
    with background(VCPE, "run", campaign, "-o", tmp_path / "run") as command:
        wait_for(lambda: running_tester(seconds))
        yield command


def test_a_second_run_is_refused_and_ctrl_c_leaves_nothing(no_lab, tmp_path):
    with mid_trial(tmp_path, 90) as first:
        assert int(footprint()["hugepages"]) > int(no_lab["hugepages"])
        for second in (run(VCPE, "run", "-o", tmp_path / "second"), run(VCPE, "down")):
            assert second.returncode == 3
            assert f"another run is using the lab (process {first.pid}" in second.stderr
        assert running_tester(90)
        assert not (tmp_path / "second").exists()

        os.killpg(first.pid, signal.SIGINT)
        assert first.wait(60) == 130
        assert "Traceback" not in first.stderr.read()
    assert footprint() == no_lab


def test_ansible_is_quiet_in_a_trial_and_down_clears_what_kill_9_left(no_lab, tmp_path):
    with mid_trial(tmp_path, 90) as command:
        assert 0 < ansible_wakes(command) < 30
        command.kill()
    assert "vcpe-r1" in footprint()["namespaces"]
    assert "a killed run left its lab" in succeed(VCPE, "doctor")
    succeed(VCPE, "down")
    assert footprint() == no_lab


def test_a_strangers_namespace_of_the_same_name_is_refused_and_survives(no_lab, tmp_path):
    script = 'mkdir -p /run/netns; mount -t tmpfs none /run/netns; ip netns add vcpe-tester; "$0" up; ip netns list'
    done = run("unshare", "--mount", "sh", "-c", script, VCPE)
    assert "namespace vcpe-tester exists, but this lab did not make it" in done.stderr
    assert done.stdout.split() == ["vcpe-tester"]
    assert footprint() == no_lab
