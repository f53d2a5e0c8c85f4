"""Whole runs beside other load, which is bounded and ends by itself."""

import contextlib

import pytest

import vcpe
from support.lab import VCPE, background, running_tester, summary, wait_for
from support.samples import campaign_file

pytestmark = [pytest.mark.lab, pytest.mark.slow]

KEYS = {"rate": "200 pps", "duration": "1 s", "drain": "0.3 s", "repetitions": 4}


def run_beside_two_loops(folder, seconds, **keys):
    """The loops begin with the first trial."""
    (folder / "busy-loop").symlink_to("/bin/sh")
    loop = (
        "timeout",
        "-s",
        "KILL",
        seconds,
        "setpriv",
        "--pdeathsig=KILL",
        folder / "busy-loop",
        "-c",
        "while :; do :; done",
    )
    with contextlib.ExitStack() as stack:
        command = stack.enter_context(
            background(VCPE, "run", campaign_file(folder, **KEYS | keys), "-o", folder / "run")
        )
        wait_for(lambda: running_tester(1) and (folder / "run/audits").exists())
        for _ in range(2):
            stack.enter_context(background(*loop))
        assert command.wait(240) == 0
    return summary(folder / "run")


def test_a_run_beside_two_busy_loops_is_labelled_names_them_and_has_no_winner(no_lab, tmp_path):
    found = run_beside_two_loops(tmp_path, 240, quiet_wait="6 s", repetitions=3)
    assert {(it["verdict"], "busy" in it["labels"]) for it in found["comparisons"]} == {("inconclusive", True)}
    assert min(cell["other_load_percent"] for cell in found["cells"]) > 10
    assert any(line.startswith("The machine was busy") and "busy-loop" in line for line in found["caveats"])


def test_a_run_waits_out_a_burst_of_load_and_reaches_its_verdict(no_lab, tmp_path):
    found = run_beside_two_loops(tmp_path, 10, quiet_wait=None)
    assert any(trial.yielded for trial in vcpe.load_run(tmp_path / "run").trials)
    (median,) = (it for it in found["comparisons"] if it["metric"] == "latency_p50")
    assert (median["verdict"], median["rounds"], [cell["busy_trials"] for cell in found["cells"]]) == (
        "better",
        4,
        [0, 0],
    )
    assert not any("busy" in it["labels"] for it in found["comparisons"])
