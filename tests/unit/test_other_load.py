"""Other load on the datapath's CPUs, from made-up readings of /proc and from the real one."""

import os
import subprocess
import time

import pytest

from support.hosts import local_audit
from support.samples import shell_host, steady, stored_run
from vcpe.errors import LabError
from vcpe.measure import other_load
from vcpe.records.node_view import NodeView
from vcpe.spec.plan import plan_blocks
from vcpe.store import attempts, recorder
from vcpe.store.folder import load_run

INIT, PLAYBOOK, SWITCH, SHELL = 1, 10, 20, 30


def process(pid, name, parent=INIT, ticks=0, reaped=0, cpu=0, born=5):
    fields = ["S", parent, *[0] * 9, ticks, 0, reaped, *[0] * 5, born, *[0] * 16, cpu, 0]
    return f"{pid} ({name}) {' '.join(map(str, fields))}"


def reading(seconds, *processes, steal=0):
    usual = [process(INIT, "init", 0), process(PLAYBOOK, "ansible"), process(SWITCH, "switch"), process(SHELL, "sh")]
    return "\n".join([str(seconds), str(SWITCH), f"cpu0 0 0 0 0 0 0 0 {steal} 0 0", *usual, *processes])


@pytest.mark.parametrize(
    ("before", "after", "percent"),
    [
        ([process(40, "make", ticks=700)], [process(40, "make", ticks=800)], 50),
        ([], [process(40, "a) b (c", ticks=100)], 50),
        ([process(40, "old", ticks=700)], [process(40, "same pid", ticks=60, born=9)], 30),
        ([], [process(40, "elsewhere", ticks=100, cpu=7)], 0),
        ([], [process(40, "worker", PLAYBOOK, 100), process(41, "stress-ng", SWITCH, 100)], 0),
        ([], [process(SHELL, "sh", reaped=80)], 40),
        ([process(40, "cc", SHELL, 70)], [process(SHELL, "sh", reaped=80)], 5),
        ([], [process(INIT, "init", 0, reaped=150)], 0),
    ],
    ids=["foreign", "new", "reused pid", "another CPU", "ours", "short-lived", "counted once", "our tester's end"],
)
def test_what_counts_as_other_load(before, after, percent):
    load = other_load.between(reading(1, *before), reading(2, *after), local_audit("baseline"), PLAYBOOK)
    assert (load.percent, load.is_busy, bool(load.causes)) == (percent, percent > 10, percent > 10)


def test_steal_counts_and_is_named():
    load = other_load.between(reading(1, steal=5), reading(2, steal=65), local_audit("baseline"), PLAYBOOK)
    assert (load.percent, load.steal_percent, load.causes) == (30, 30, ("the hypervisor (steal)",))


def test_a_real_process_is_found_unless_it_is_the_playbooks(tmp_path):
    host = shell_host(tmp_path)
    (tmp_path / "a loop").symlink_to("/bin/sh")
    earlier = other_load.read(host)
    with subprocess.Popen(["timeout", "-s", "KILL", "9", tmp_path / "a loop", "-c", "while :; do :; done"]) as loop:
        time.sleep(0.5)
        readings = other_load._parse(earlier), other_load._parse(other_load.read(host))
        loop.terminate()
    taken = [other_load._foreign_ticks(*readings, ours, os.sched_getaffinity(0)) for ours in (set(), {os.getpid()})]
    assert (taken[0]["a loop"] > 0, taken[1]["a loop"]) == (True, 0)


@pytest.fixture
def end_attempt(tmp_path, monkeypatch):
    """Ends the next attempt at one trial, on a clock that only sleeping moves."""
    run = stored_run(tmp_path, lambda _: [], profiles="baseline", duration="9 s", warmup="1 s", quiet_wait=None)
    (trial,), now = plan_blocks(run.record.campaign)[0].trials, [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.__setitem__(0, now[0] + seconds))

    def end(busy_s, seen=None, look=NodeView):
        began = now[0]

        def read(_):
            return reading(now[0] + 10, process(40, "make", ticks=round(100 * min(busy_s, now[0] - began + 10))))

        monkeypatch.setattr(other_load, "read", read)
        number, before = recorder.next_attempt(run.path, trial.id), reading(began)
        attempt = attempts.Attempt(run.path, trial, number, local_audit("baseline"), None, PLAYBOOK, before)
        return attempt.end(seen or steady(1000), look), now[0] - began

    return end, run.path


def test_a_busy_attempt_is_repeated_once_the_machine_is_quiet_and_costs_no_attempt(end_attempt):
    end, folder = end_attempt
    assert [end(30), end(10), end(10), end(0, steady(1000, skipped=500)), end(0)] == [
        *((True, 22), (True, 2), (True, 2)),
        *((True, 0), (False, 0)),
    ]
    assert [(it.valid, it.yielded) for it in load_run(folder).trials] == [(False, True)] * 3 + [
        (False, False),
        (True, False),
    ]


def test_a_run_waits_for_two_minutes_in_all_and_then_keeps_what_it_measured(end_attempt):
    end, folder = end_attempt
    assert [end(58), end(999)] == [(True, 50), (False, 50)]
    assert [(it.valid, it.is_busy) for it in load_run(folder).trials] == [(False, True), (True, True)]
    assert end(999) == (False, 0)


def test_what_the_tester_saw_is_kept_when_the_node_has_died(end_attempt):
    def look():
        raise LabError("r1 is no longer running. Its log ends: a secret")

    end, folder = end_attempt
    with pytest.raises(LabError, match="r1 is no longer running"):
        end(0, steady(1000, lost=400), look)
    (trial,) = load_run(folder).trials
    assert (trial.invalid_reasons, trial.streams[0].lost) == (("the node failed as it ended",), 400)
