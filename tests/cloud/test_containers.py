"""The containers themselves, without OpenStack's services, in a lab of their own."""

import os
import signal
from pathlib import Path

import pytest

from support.cloud import ADDRESSES, on, play
from support.lab import BIN, VCPE, daemon_pid, footprint, privately, run, succeed

pytestmark = pytest.mark.lab
DOWN = (VCPE, "down", "-i", "local-openstack")


@pytest.fixture(scope="module")
def no_cloud(pristine, roots_ahead):
    assert footprint() == pristine, "these tests must run before the cloud of first_run is built"
    if roots_ahead:
        roots_ahead["cloud"].result()
    yield
    if footprint() != pristine:
        succeed(*DOWN)


@pytest.fixture(scope="module")
def cgroups(no_cloud):
    play("compute")
    return {name: Path(Path(f"/run/vcpe/wiring/{name}/cgroup").read_text().strip()) for name in ADDRESSES}


def oom_scores(cgroup):
    found = {}
    for pid in (pid for file in cgroup.rglob("cgroup.procs") for pid in file.read_text().split()):
        done = run("cat", f"/proc/{pid}/comm", f"/proc/{pid}/oom_score_adj")
        if done.returncode == 0:
            name, score = done.stdout.splitlines()
            found[name] = min(int(score), found.get(name, 1000))
    return found


def test_nothing_boots_without_the_memory_for_it(no_cloud, pristine, tmp_path):
    """The memory is there, and only reads as taken."""
    lines = Path("/proc/meminfo").read_text().splitlines()
    shown = ["MemAvailable: 2097152 kB" if line.startswith("MemAvailable") else line for line in lines]
    (tmp_path / "meminfo").write_text("\n".join([*shown, ""]))
    playbook = (BIN / "ansible-playbook", "-i", "inventories/local-openstack", "playbooks/compute.yml")
    done = run(*privately(f"mount --bind {tmp_path}/meminfo /proc/meminfo", *playbook), timeout=1200)
    started = list(Path("/run/vcpe/daemons").glob("*"))
    succeed(*DOWN)
    assert "MB of memory, and 2,048 MB is free, so none was started" in done.stdout, done.stdout[-3000:]
    assert (done.returncode != 0, started, footprint()) == (True, [], pristine)


def test_all_that_a_container_can_write_to_has_a_size(cgroups):
    rows = on("tuned-1", "df --block-size=1M --output=target,size --type=tmpfs --type=overlay").splitlines()[1:]
    sizes_mb = {target: int(size) for target, size in map(str.split, rows)}
    writable = {path: mb for path, mb in sizes_mb.items() if on("tuned-1", f"test ! -w {path} || echo yes")}
    assert writable.pop("/") == 3072
    assert {"/run", "/dev/shm"} <= writable.keys()
    assert max(writable.values()) <= 256, writable


def test_nothing_in_a_container_outlasts_the_users_programs_when_memory_runs_out(cgroups):
    on("tuned-1", "systemctl start dbus openvswitch-switch")
    on("controller-1", "systemctl start mariadb")
    scores = oom_scores(cgroups["tuned-1"]) | oom_scores(cgroups["controller-1"])
    assert {"systemd", "systemd-journal", "dbus-daemon", "sshd", "ovs-vswitchd", "mariadbd"} <= scores.keys()
    assert min(scores.values()) > 200, scores


def test_down_ends_a_container_whose_nspawn_was_killed(cgroups, pristine):
    pids = (cgroups["tuned-1"] / "payload/init.scope/cgroup.procs").read_text().split()
    os.kill(daemon_pid("container-tuned-1"), signal.SIGKILL)
    assert on("tuned-1", "hostname") == "tuned-1\n"
    succeed(*DOWN)
    states = run("ps", "-o", "stat=", "-p", ",".join(pids)).stdout.split()
    assert [state for state in states if not state.startswith("Z")] == []
    assert [group for group in cgroups.values() if group.exists()] == []
    assert footprint() == pristine
