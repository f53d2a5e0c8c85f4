import json
import os
import signal
import subprocess
import sys
import time

import pytest

from support import ROOT
from support.samples import measurement, stored_run
from vcpe.measure.clocks import ClockMatch
from vcpe.measure.usage import CpuReading, EnergyReading, find_usage, mean_watts
from vcpe.records.node_view import NodeView, Usage
from vcpe.report import costs
from vcpe.wan.reporting import report_of

METER = ROOT / "roles/tester/files/cpu_meter.py"
# It works until it has had this much CPU time, however busy the machine is.
WORKER = "from time import process_time as now; input(); end = now() + 0.3\nwhile now() < end: pass\nprint(); input()"
WINDOW = measurement().model_copy(update={"started_unix_ns": 10**9, "duration_ns": 4 * 10**9})


def test_the_meter_reads_a_known_cpu_time_and_the_packages_energy_alone(tmp_path):
    for zone, name in (("0", "package-0"), ("0:0", "core"), ("1", "psys")):
        (folder := tmp_path / f"intel-rapl:{zone}").mkdir()
        for file, text in {"name": name, "energy_uj": 5, "max_energy_range_uj": 10**12}.items():
            (folder / file).write_text(f"{text}\n")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-u", "-S", "-c", WORKER], **pipes) as worker:
        (tmp_path / "pid").write_text(f"{worker.pid}\n")
        options = ["--period=0.05", "--longest=60", f"--powercap={tmp_path}", "--switch", tmp_path / "pid"]
        with subprocess.Popen(
            [sys.executable, "-I", "-S", METER, *options, "--functions", str(os.getppid())], **pipes
        ) as meter:
            lines = [meter.stdout.readline() for _ in range(8)]
            print(file=worker.stdin, flush=True)
            worker.stdout.readline()
            (tmp_path / "intel-rapl:0/energy_uj").write_text("2000005\n")
            done_ns = time.time_ns()
            while json.loads(lines[-1])["unix_ns"] < done_ns:
                lines.append(meter.stdout.readline())
            meter.send_signal(signal.SIGTERM)
            lines += meter.stdout.readlines()
        worker.communicate("\n")
    first, last = (CpuReading.model_validate_json(it) for it in (lines[7], lines[-2]))
    energies = [EnergyReading.model_validate_json(it) for it in (lines[0], lines[-1])]

    assert last.switch_ns - first.switch_ns == pytest.approx(0.3e9, rel=0.1)
    assert last.processes_ns - first.processes_ns >= last.switch_ns - first.switch_ns
    assert list(energies[0].zones) == ["intel-rapl:0"]
    assert mean_watts(energies) == pytest.approx(2e9 / (energies[1].monotonic_ns - energies[0].monotonic_ns), abs=0.01)


def test_the_meter_reads_more_threads_than_it_may_usually_keep_open(tmp_path):
    threads = [f"{'./' * index}{os.getpid()}" for index in range(100)]
    options = ["--period=0.01", "--longest=60", f"--powercap={tmp_path}", "--threads", *threads]
    with subprocess.Popen(
        ["prlimit", "--nofile=64:", sys.executable, METER, *options], stdout=subprocess.PIPE
    ) as meter:
        _, reading = meter.stdout.readline(), meter.stdout.readline()
        meter.terminate()
    assert b"processes_ns" in reading


def readings(lead_s=0, **rates):
    """One a second. Outside the window, which is from 1 s to 5 s, the node is idle."""
    rates = {"switch": 0.5, "functions": 0.25, "processes": 1, "unused": 0.75, "user": 0.5} | rates
    return [
        CpuReading(
            unix_ns=(at + lead_s) * 10**9,
            monotonic_ns=at * 10**9,
            **{f"{name}_ns": int(rate * min(5, max(1, at)) * 1e9) for name, rate in rates.items()},
        )
        for at in range(9)
    ]


@pytest.mark.parametrize("lead_s", [0, 3600])
def test_only_the_window_counts_and_the_kernels_is_what_no_process_had(lead_s):
    usage = find_usage(readings(lead_s), WINDOW, ClockMatch(of_node=[(0, lead_s * 10**9)]), cpu_count=2)
    assert (usage, usage.cpus) == (Usage(span_s=4, switch=0.5, functions=0.25, kernel=0.25), 1)


def test_what_was_not_measured_is_not_given():
    assert find_usage(readings(), WINDOW, ClockMatch(), cpu_count=None).kernel is None
    assert find_usage(readings(user=1.25), WINDOW, ClockMatch(), cpu_count=2).kernel == 0
    assert find_usage(readings()[:2], WINDOW, ClockMatch(), cpu_count=2) is None
    assert find_usage(readings(functions=-1), WINDOW, ClockMatch(), cpu_count=2) is None


@pytest.mark.parametrize(
    ("span_s", "after_j", "watts"), [(10, 60_500, 50), (100, 4_000, 90), (10, 60_000, None), (300, 61_000, None)]
)
def test_energy_may_wrap_once_and_is_left_out_where_it_stands_still_or_could_have_twice(span_s, after_j, watts):
    ends = [
        EnergyReading(monotonic_ns=at_s * 10**9, zones={"0": (joules * 10**6, 65_000 * 10**6)})
        for at_s, joules in ((0, 60_000), (span_s, after_j))
    ]
    assert mean_watts(ends) == watts


def test_a_cell_has_the_mean_of_its_valid_trials_and_a_run_without_readings_shows_none(tmp_path):
    def attempts(trial):
        usage = Usage(
            span_s=trial.round, switch=0.3 * trial.round, functions=0, kernel=0.1, watts=[80, None][trial.round - 1]
        )
        return [(measurement(), NodeView(usage=usage if trial.profile == "tuned" else None))]

    report = report_of(stored_run(tmp_path, attempts, repetitions=2))
    assert costs.used(report.summary).rows == [("single", "256", "tuned", "0.60", "0.50", "0.000", "0.10", "–")]
    (told,) = costs.lines(report.run, report.summary)
    assert (told.startswith("baseline reserves none"), "tuned keeps 0.60 CPUs busy, reserves 2" in told) == (True, True)
