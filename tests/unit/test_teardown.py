"""Teardown ends all that is ours and nothing else, and fails while anything resists. No test here needs root."""

import contextlib
import dataclasses
import os
import select
import signal
import subprocess
import sys

import pytest

from support.lab import wait_for
from support.samples import shell_host
from vcpe.errors import LabError
from vcpe.host import daemons, hugepages, ledger, parts
from vcpe.host.daemons import Daemon
from vcpe.host.ledger import Entry
from vcpe.host.shell import words

CHILDREN = {
    "keeps the lock": "sleep 60",
    "closes the lock": "sleep 60 9>&- >/dev/null 2>&1",
    "clears its environment": "env -i sleep 60",
    "leaves the session": "setsid sleep 60 9>&-",
    "ignores SIGTERM": "(trap '' TERM; exec sleep 60)",
}


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(daemons, "_STOP_TIMEOUT_S", 1)
    host = shell_host(tmp_path / "it's $a [state]")
    yield host
    parts.clear(host)


@contextlib.contextmanager
def family(host, child):
    """A daemon with one child. Yields whether that child has ended."""
    told = host.state_dir.parent / "child"
    argv = ("sh", "-c", f'{child} & echo $! >"$0"; exec sleep 60', str(told))
    daemons.start(host, "chain", Daemon(name="parent", argv=argv))
    handle = os.pidfd_open(int(wait_for(lambda: host.read(told), 10)))
    try:
        yield lambda: bool(select.select([handle], [], [], 0)[0])
    finally:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, signal.SIGKILL)
        os.close(handle)


def kill_parent(host):
    handle = os.pidfd_open(int(host.read(host.state_dir / "daemons/parent/pid")))
    signal.pidfd_send_signal(handle, signal.SIGKILL)
    assert select.select([handle], [], [], 10)[0]
    os.close(handle)


@pytest.mark.parametrize("orphaned", [False, True])
@pytest.mark.parametrize("child", CHILDREN)
def test_a_daemons_child_ends_with_it(host, child, orphaned):
    with family(host, CHILDREN[child]) as has_ended:
        if orphaned:
            kill_parent(host)
        assert not has_ended()
        parts.clear(host)
        assert has_ended()


def test_a_dead_leaders_pid_is_not_trusted_while_its_child_holds_the_lock(host):
    with family(host, "sleep 60") as has_ended, subprocess.Popen(["sleep", "60"]) as stranger:
        try:
            kill_parent(host)
            host.write(host.state_dir / "daemons/parent/pid", str(stranger.pid))
            passes_for_alive = host.succeeds(daemons.alive_test(host, "parent"))
            parts.clear(host)
            assert (passes_for_alive, stranger.poll(), has_ended()) == (False, None, True)
        finally:
            stranger.kill()


def test_a_daemon_of_the_same_name_in_another_lab_is_spared(host, tmp_path):
    other = shell_host(tmp_path / "other")
    try:
        for lab in (host, other):
            daemons.start(lab, "chain", Daemon(name="sleeper", argv=("sleep", "60")))
        parts.clear(host)
        daemons.require_alive(other, ["sleeper"])
    finally:
        parts.clear(other)


def test_a_change_that_resists_fails_teardown_until_it_is_undone(host, tmp_path):
    entry = Entry(part="wiring", kind="change", name="the folder", undo=f"rmdir {tmp_path}/made")
    (tmp_path / "made/obstacle").mkdir(parents=True)
    ledger.record(host, entry)
    with pytest.raises(LabError, match=r"cannot undo the folder: .*not empty"):
        parts.clear(host)
    assert ledger.entries(host) == [entry]
    (tmp_path / "made/obstacle").rmdir()
    parts.clear(host)
    assert not (tmp_path / "made").exists()


def test_a_change_to_something_that_has_gone_passes(host, tmp_path):
    undo, exists = f"rmdir {tmp_path}/gone", f"test -e {tmp_path}/gone"
    ledger.record(host, Entry(part="wiring", kind="change", name="the folder", undo=undo, exists=exists))
    parts.clear(host)
    assert ledger.entries(host) == []


def test_hugepages_that_stay_in_use_fail_teardown_and_are_not_given_back_twice(host, tmp_path, monkeypatch):
    monkeypatch.setattr(hugepages, "_FREE_TIMEOUT_S", 0, raising=False)
    pool, surplus = tmp_path / "nr_hugepages", tmp_path / "surplus_hugepages"
    pool.write_text("7\n")
    surplus.write_text("0\n")
    assert hugepages.borrow(host, pool, 100) is None
    pool.write_text("110\n")

    def with_30_pages_in_use(command, stdin):
        if "echo 10 >" in command:
            surplus.write_text("30\n")
        return host.run(command, stdin)

    with pytest.raises(LabError, match="60 MB of the lab's hugepages are still in use"):
        parts.clear(dataclasses.replace(host, run=with_30_pages_in_use))
    surplus.write_text("0\n")
    parts.clear(host)
    assert int(pool.read_text()) == 10


def test_hugepages_go_back_after_the_containers_that_use_them_have_ended(host, tmp_path):
    pool = tmp_path / "nr_hugepages"
    pool.write_text("7\n")
    ledger.record(host, Entry(part="wiring", kind="change", name="a container", undo=f"cp {pool} {tmp_path}/seen"))
    assert hugepages.borrow(host, pool, 100) is None
    parts.clear(host)
    assert (int((tmp_path / "seen").read_text()), int(pool.read_text())) == (107, 7)


def test_a_log_keeps_its_end_and_does_not_grow(host):
    talk = "import sys; sys.stdout.write(('x' * 99 + '\\n') * 200_000); sys.exit('last words')"
    daemons.start(host, "chain", Daemon(name="talker", argv=(sys.executable, "-uc", talk)))
    assert daemons.await_event(host, "talker", 30, host.state_dir / "events") == "ended"
    assert int(host.output(f"du -sb {words(host.state_dir)}", "measure").split()[0]) < 9 << 20
    assert daemons.log_tail(host, "talker").endswith("last words")
