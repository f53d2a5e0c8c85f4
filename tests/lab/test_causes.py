"""Planted stalls in the real lab, each of which the trace must name first."""

import contextlib
import json
import os
import signal
import sys
import threading
import time

import pytest

import vcpe
from support.lab import VCPE, background, daemon_pid, run, running_tester, succeed, summary, trace_instances, wait_for
from support.relay import cut_cable
from support.samples import campaign_file

pytestmark = pytest.mark.lab

SECONDS = 3
TRACED = {"profiles": "tuned", "trace": True, "duration": f"{SECONDS} s", "drain": "0.3 s"}
# It ends by itself.
BURGLAR = """
import pathlib, time
pathlib.Path("/proc/self/comm").write_text("burglar")
for _ in range(400):
    time.sleep(0.2)
    until = time.monotonic() + 0.015
    while time.monotonic() < until: pass
"""


def burglar():
    """On the CPU of the switch's PMD."""
    return background("taskset", "-c", max(os.sched_getaffinity(0)), sys.executable, "-c", BURGLAR)


@contextlib.contextmanager
def stopping(name, moments_s, seconds=SECONDS, for_s=0.035):
    """One of the lab's daemons, at those times in the first trial."""

    def plant():
        wait_for(lambda: running_tester(seconds))
        began, pid = time.monotonic(), daemon_pid(name)
        for moment_s in moments_s:
            time.sleep(max(0, began + moment_s - time.monotonic()))
            os.kill(pid, signal.SIGSTOP)
            time.sleep(for_s)
            os.kill(pid, signal.SIGCONT)

    planter = threading.Thread(target=plant)
    planter.start()
    yield
    planter.join()


def causes(folder, *options, **keys):
    succeed(VCPE, "run", campaign_file(folder, **TRACED | keys), "-o", folder / "run", *options)
    assert trace_instances() == []
    return summary(folder / "run")["causes"]


def test_a_router_that_is_stopped_for_a_moment(shared_lab, tmp_path):
    with stopping("r1", (0.8, 1.4, 2.0)):
        first, *_ = causes(tmp_path)
    assert (first["kind"], first["name"], first["frames"] >= 3) == ("stopped", "r1", True)
    assert first["worst_us"] > 25_000
    assert "came from r1, which was stopped" in (tmp_path / "run/report.md").read_text()
    assert "r1" in {it["name"] for it in json.loads((tmp_path / "run/trace.json").read_text())["traceEvents"]}


@pytest.mark.slow
def test_a_process_that_takes_the_switchs_cpu_now_and_then(shared_lab, tmp_path):
    with burglar():
        first, *_ = causes(tmp_path)
    assert (first["kind"], first["name"], first["cpu"]) == ("task", "burglar", max(os.sched_getaffinity(0)))


@pytest.mark.slow
def test_a_stalled_tester(shared_lab, tmp_path):
    with stopping("tester", (0.8, 1.4, 2.0), for_s=0.2):
        first, *_ = causes(tmp_path)
    assert (first["kind"], first["worst_us"] > 190_000) == ("tester", True)


@pytest.mark.slow
def test_a_delay_that_the_trace_cannot_see_is_not_blamed_on_a_bystander(shared_lab, compile_c, tmp_path):
    with cut_cable(compile_c, tmp_path) as (inventory, relay), relay(400_000), burglar():
        first, *others = causes(tmp_path, "-i", inventory, drain="1 s")
    assert (first["kind"], first["worst_us"] > 380_000) == ("unknown", True)
    assert sum(it["total_us"] for it in others) < 0.05 * first["total_us"]


@pytest.mark.slow
def test_a_soak_keeps_its_first_stall_long_after_its_events_are_gone(shared_lab, tmp_path):
    with stopping("r1", (1.5, 37), seconds=40, for_s=0.09):
        causes(tmp_path, duration="40 s", interval="4 s")
    early, late = sorted(vcpe.load_run(tmp_path / "run").trials[0].trace.frames[:2], key=lambda it: it.sent_unix_ns)
    assert late.sent_unix_ns - early.sent_unix_ns > 30e9
    assert [it.shares[0].kind for it in (early, late)] == ["stopped"] * 2


@pytest.mark.slow
def test_a_shapers_full_queue(no_lab, tmp_path):
    line = {"name": "line", "functions": [{"shaper": {"rate": "5 Mbps"}}]}
    found = causes(tmp_path, profiles=["baseline", "tuned"], topologies=[line], frames=1024, rate="10 Mbps")
    firsts = {it["profile"]: (it["kind"], it["name"]) for it in reversed(found)}
    assert firsts == dict.fromkeys(["baseline", "tuned"], ("queue", "the shaper's full queue"))


@pytest.mark.slow
def test_no_tracing_is_left_after_a_kill(no_lab, tmp_path):
    with background(VCPE, "run", campaign_file(tmp_path, **TRACED), "-o", tmp_path / "run") as command:
        wait_for(lambda: running_tester(SECONDS))
        os.kill(daemon_pid("tracer"), signal.SIGKILL)
        command.kill()
    assert trace_instances() == ["vcpe"]
    wait_for(lambda: run(VCPE, "down").returncode == 0)
    assert trace_instances() == []
