"""The lock, the ledger and the daemons, on real processes and files but without root."""

import dataclasses
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.hosts import facts
from support.samples import shell_host
from vcpe.errors import BusyError, LabError
from vcpe.host import boot_links, daemons, hugepages, ledger, lock, parts, sources
from vcpe.host.daemons import Daemon
from vcpe.precheck import capabilities

SLEEPER = Daemon(name="sleeper", argv=("sleep", "60"))


@pytest.fixture
def host(tmp_path):
    host = shell_host(tmp_path / "it's $a state")
    yield host
    parts.clear(host)


@pytest.fixture
def stranger():
    with subprocess.Popen(["sleep", "60"]) as process:
        yield process
        process.kill()


def me():
    return lock.Owner.of_process(os.getpid())


def is_running(host, name="sleeper"):
    return host.succeeds(daemons.alive_test(host, name))


def test_a_command_that_hangs_is_ended(host):
    with pytest.raises(LabError, match="here: cannot nap: no answer in 1 s"):
        host.output("sleep 30", "nap", timeout_s=1)


def test_the_lock_refuses_a_second_run_until_the_first_has_ended(host, stranger):
    lock.claim(host, lock.Owner.of_process(stranger.pid), transient=False)
    with pytest.raises(BusyError, match=f"process {stranger.pid} on"):
        lock.claim(host, me(), transient=False)
    stranger.kill()
    stranger.wait()
    lock.claim(host, me(), transient=False)
    assert lock.holder(host) == me()


def test_of_many_runs_that_start_together_one_wins(host):
    def claim(number):
        try:
            lock.claim(host, me().model_copy(update={"machine": f"other-{number}"}), transient=False)
        except BusyError:
            return False
        return True

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(claim, range(8))) == 1


@pytest.mark.parametrize(("transient", "survives"), [(True, False), (False, True)])
def test_a_killed_runs_lab_is_cleared_and_one_left_up_on_purpose_is_not(host, transient, survives):
    with_a_reused_pid = me().model_copy(update={"started": "1"})
    host.write(host.state_dir / "lock", with_a_reused_pid.model_dump_json())
    lock.claim(host, with_a_reused_pid, transient)
    daemons.start(host, "chain", SLEEPER)
    lock.claim(host, me(), transient=True)
    assert (is_running(host), lock.is_transient(host)) == (survives, not survives)


def test_a_part_is_current_until_its_plan_changes_or_its_daemon_dies(host):
    def is_due(plan, dry_run=True):
        return parts.ensure(host, "switch", plan, lambda: daemons.start(host, "switch", SLEEPER), dry_run)

    assert (is_due("plan"), is_running(host)) == (True, False)
    assert (is_due("plan", dry_run=False), is_running(host)) == (True, True)
    assert (is_due("plan"), is_due("plan", dry_run=False), is_due("another plan")) == (False, False, True)
    os.kill(int(host.read(host.state_dir / "daemons/sleeper/pid")), signal.SIGKILL)
    assert daemons.await_event(host, "sleeper", 10, host.state_dir / "events") == "ended"
    assert is_due("plan")
    with pytest.raises(LabError, match="sleeper is no longer running"):
        daemons.require_alive(host, ["sleeper"])


def test_clearing_a_part_takes_those_on_top_of_it_and_spares_those_below(host):
    for part in ("switch", "chain", "trial"):
        daemons.start(host, part, SLEEPER.model_copy(update={"name": part}))
    parts.clear(host, "chain")
    assert [is_running(host, name) for name in ("switch", "chain", "trial")] == [True, False, False]
    assert [entry.name for entry in ledger.entries(host)] == ["switch"]


def test_a_pid_that_another_process_has_taken_is_not_signalled(host, stranger):
    daemons.start(host, "chain", Daemon(name="brief", argv=("true",)))
    assert daemons.await_event(host, "brief", 10, host.state_dir / "events") == "ended"
    host.write(host.state_dir / "daemons/brief/pid", str(stranger.pid))
    parts.clear(host)
    assert stranger.poll() is None


@pytest.mark.parametrize(
    ("then", "cause"), [("exit 1", "ended as it started"), ("exec sleep 60", "is not ready after")]
)
def test_a_daemon_that_does_not_get_ready_shows_its_log(host, then, cause):
    daemon = Daemon(name="broken", argv=("sh", "-c", f"echo no such port; {then}"), ready=("false",))
    daemons.start(host, "chain", daemon)
    with pytest.raises(LabError, match=f"(?s)broken {cause}.*no such port"):
        daemons.await_ready(host, daemon, timeout_s=2)


@pytest.mark.parametrize(("meanwhile", "finally_"), [(107, 7), (110, 10), (7, 7), (50, 7)])
def test_hugepages_go_on_top_of_the_pool_and_only_ours_go_back(host, tmp_path, meanwhile, finally_):
    pool = tmp_path / "nr_hugepages"
    pool.write_text("7\n")
    assert hugepages.borrow(host, pool, 100) is None
    assert (int(pool.read_text()), hugepages.shortfall_pages(host, 256)) == (107, 28)
    pool.write_text(str(meanwhile))
    parts.clear(host)
    parts.clear(host)
    assert int(pool.read_text()) == finally_


def test_hugepages_that_cannot_be_had_give_a_reason(host, tmp_path):
    assert "no 2 MB hugepages" in hugepages.borrow(host, tmp_path / "pool", 1)
    (tmp_path / "pool").write_text("0")
    assert "half of the free memory" in hugepages.borrow(host, tmp_path / "pool", 10**9)
    assert ledger.entries(host) == []


def test_changed_sources_or_libraries_give_a_new_build_folder(host, tmp_path):
    source = tmp_path / "program"
    source.mkdir()
    folders = []
    for text, library in (("a", "22.11"), ("b", "22.11"), ("b", "24.11")):
        (source / "main.c").write_text(text)
        folders.append(sources.build_folder(host.state_dir, source, library))
        sources.upload(host, source, folders[-1])
    assert len(set(folders)) == 3
    assert [Path(folder).exists() for folder in folders] == [False, False, True]
    assert host.read(folders[-1] / "main.c") == "b"


def test_only_the_added_boot_links_are_disabled():
    added = ["/etc/systemd/system/multi-user.target.wants/dpdk.service", "/etc/rc2.d/S01dpdk", "/etc/rc3.d/S01dpdk"]
    assert boot_links.disable_script(added).splitlines() == [f"rm -f {added[0]}", "update-rc.d dpdk disable"]


@pytest.mark.parametrize(
    ("name", "release", "state"), [("debian", "13", "ok"), ("debian", "11", "blocked"), ("sles", "12", "blocked")]
)
def test_supported_distributions(name, release, state):
    assert capabilities.check_distribution(facts(distribution_id=name, release=release)).state == state


def test_a_daemon_that_hangs_as_it_starts_gets_one_more_start(host, tmp_path):
    script = f"[ ! -e {tmp_path}/tried ] || touch {tmp_path}/ready; touch {tmp_path}/tried; exec sleep 60"
    ready = ("test", "-e", f"{tmp_path}/ready")
    daemon = Daemon(name="guest", argv=("sh", "-c", script), ready=ready, restart_after_s=1)
    daemons.start_all(host, "chain", [daemon])
    assert (tmp_path / "ready").exists()


def test_a_daemon_gets_the_hosts_cpus_although_the_command_that_starts_it_has_fewer(host):
    every = os.sched_getaffinity(0)
    narrow = dataclasses.replace(
        host,
        run=lambda command, stdin: host.run(f"taskset --cpu-list {min(every)} {command}", stdin),
        cpus=tuple(every),
    )
    daemons.start_all(narrow, "chain", [SLEEPER.model_copy(update={"ready": ("sleep", "0.3")})])
    assert os.sched_getaffinity(int(host.read(host.state_dir / "daemons/sleeper/pid"))) == every
