"""Each fault ends the run with its cause, keeps the finished trials, and leaves no lab."""

import contextlib
import os
import shutil
import signal
import time

import pytest

import vcpe
from support.faults import assert_only_the_second_was_added, finished, in_second_trial, resume_as_told
from support.lab import VCPE, background, daemon_pid, footprint, run, running_tester, succeed, summary, wait_for
from support.ownership import undone_by
from support.samples import campaign_file, shell_host
from vcpe.host import daemons
from vcpe.host.ovs import SWITCH_DAEMON
from vcpe.host.shell import words

pytestmark = pytest.mark.lab


@pytest.mark.parametrize(
    ("daemon", "profile", "cause", "stored"),
    [
        (SWITCH_DAEMON, "tuned", f"local: {SWITCH_DAEMON} is no longer running", [True, False]),
        ("tester", "baseline", "local: the tester ended without a result", [True]),
    ],
)
def test_a_process_that_dies_is_named_and_only_the_devices_is_its_loss(
    no_lab, tmp_path, daemon, profile, cause, stored
):
    with in_second_trial(tmp_path, tmp_path / "run", profile=profile) as (command, kept):
        os.kill(daemon_pid(daemon), signal.SIGKILL)
        assert (command.wait(60), cause in command.stderr.read()) == (3, True)
    assert footprint() == no_lab
    assert finished(tmp_path / "run") == kept
    assert [trial.valid for trial in vcpe.load_run(tmp_path / "run").trials] == stored
    assert "The run is incomplete: 1 of 2 trials" in succeed(VCPE, "report", tmp_path / "run")
    assert any(cell["lost_in_all"] for cell in summary(tmp_path / "run")["cells"]) == (daemon != "tester")


@pytest.mark.parametrize(("daemon", "profile", "interval"), [(SWITCH_DAEMON, "baseline", "1 s"), ("r1", "tuned", None)])
def test_a_long_trial_does_not_wait_out_a_dead_switch_or_router(no_lab, tmp_path, daemon, profile, interval):
    keys = {"profiles": profile, "rate": "100 pps", "duration": "600 s", "interval": interval, "drain": "0.1 s"}
    campaign = campaign_file(tmp_path, gates={"metric": "loss", "max": "1 %"}, **keys)
    with background(VCPE, "run", campaign, "-o", tmp_path / "run") as command:
        wait_for(lambda: running_tester(600))
        time.sleep(1.8)
        os.kill(daemon_pid(daemon), signal.SIGKILL)
        assert (command.wait(120), f"local: {daemon} is no longer running" in command.stderr.read()) == (3, True)
    assert footprint() == no_lab
    (trial,) = vcpe.load_run(tmp_path / "run").trials
    assert (trial.invalid_reasons, trial.streams[0].received > 0) == (("the switch or a router died",), True)
    assert [part.streams[0].lost for part in trial.intervals[:1]] == [0] * bool(interval)
    assert run(VCPE, "report", tmp_path / "run").returncode == 1
    assert [2e9 < it["duration_ns"] < 30e9 for it in summary(tmp_path / "run")["cells"][0]["outages"]] == [True] * 2


def test_a_node_that_lost_its_meter_with_its_switch_as_in_a_reboot_names_the_switch(no_lab, tmp_path):
    campaign = campaign_file(tmp_path, profiles="baseline", rate="100 pps", duration="600 s", drain="0.1 s")
    with background(VCPE, "run", campaign, "-o", tmp_path / "run") as command:
        wait_for(lambda: running_tester(600))
        os.kill(daemon_pid("meter"), signal.SIGKILL)
        shutil.rmtree("/run/vcpe/daemons/meter")
        os.kill(daemon_pid(SWITCH_DAEMON), signal.SIGKILL)
        assert command.wait(120) == 3
        assert f"local: {SWITCH_DAEMON} is no longer running" in command.stderr.read()


def test_after_kill_9_the_next_run_says_so_and_resumes(no_lab, tmp_path):
    with in_second_trial(tmp_path, tmp_path / "run") as (command, kept):
        command.kill()
    changed = run(VCPE, "run", campaign_file(tmp_path), "-o", tmp_path / "run", "--resume")
    assert (changed.returncode, "began with another campaign" in changed.stderr) == (2, True)
    elsewhere = run(VCPE, "run", "-i", "local-vms", "-o", tmp_path / "run", "--resume")
    assert (elsewhere.returncode, "Resume with the inventory that it had (local)" in elsewhere.stderr) == (2, True)
    done = run(VCPE, "run", "-o", tmp_path / "run", "--resume")
    assert (done.returncode, "local: an earlier run was killed" in done.stderr) == (0, True)
    assert footprint() == no_lab
    assert_only_the_second_was_added(tmp_path / "run", kept)


@pytest.fixture
def disk(no_lab, tmp_path):
    """With few inodes, since on a real disk that is full no folder can be made either."""
    folder = tmp_path / "disk"
    succeed("mount", "--mkdir", "-t", "tmpfs", "-o", "size=8m,nr_inodes=200", "none", folder)
    with undone_by(words("umount", "--lazy", folder)):
        yield folder


def test_a_full_disk_is_named_and_the_lab_is_still_removed(no_lab, tmp_path, disk):
    ballast = disk / "ballast"
    ballast.mkdir()

    def fill():
        with contextlib.suppress(OSError):
            (ballast / "large").write_bytes(bytes(9_000_000))
        with contextlib.suppress(OSError):
            for _ in range(200):
                (ballast / os.urandom(8).hex()).touch()
        return command.poll() is not None

    at_home = os.environ | {"HOME": str(disk), "TMPDIR": str(disk)}
    with in_second_trial(tmp_path, disk / "run", env=at_home) as (command, kept):
        wait_for(fill)
        told = command.stderr.read()
    assert command.returncode == 3
    assert "00002-1.json: cannot be written: No space left on device" in told.splitlines()[-1], told
    assert footprint() | {"mounts": None} == no_lab | {"mounts": None}
    succeed("rm", "-r", ballast)
    resume_as_told(told, disk / "run", kept)


@pytest.mark.untimed
def test_a_host_without_room_for_its_state_says_so_in_place_of_a_log(disk):
    assert "Its log gives no cause" in daemons.log_tail(shell_host(disk), "tester")
    run("sh", "-c", 'head -c 9M /dev/zero >"$0"/ballast', disk)
    assert daemons.log_tail(shell_host(disk), "tester") == f"No space is left for {disk}: free some."
    with pytest.raises(vcpe.VcpeError, match="Is a disk full"):
        shell_host(disk).write(disk / "lock", "text")
