"""The tests' own care for the machine, shown by a second pytest that is stopped or that meets a lab."""

import os
import signal

import pytest

from support import ROOT
from support.lab import BIN, background, footprint, playbook, run, wait_for

pytestmark = [pytest.mark.lab, pytest.mark.untimed]

PYTEST = (BIN / "pytest", "-p", "no:cacheprovider")
# The footprint counts a command that names the lab's folder.
BUILDS_A_LAB_AND_WAITS = """
from support.lab import playbook, run

def test_waits(no_lab):
    playbook("compute")
    run("sh", "-c", "touch {mark}; sleep 100; : /run/vcpe")
"""


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_a_suite_that_is_stopped_leaves_no_lab_and_no_command(no_lab, tmp_path, how):
    (tmp_path / "test_waits.py").write_text(BUILDS_A_LAB_AND_WAITS.format(mark=tmp_path / "waiting"))
    ours = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    with background(*PYTEST, "-p", "conftest", tmp_path, env=ours) as suite:
        wait_for((tmp_path / "waiting").exists)
        assert "vcpe-tester" in footprint()["namespaces"]
        suite.send_signal(how)
        suite.wait(60)
    if how == signal.SIGKILL:
        wait_for(lambda: footprint() == no_lab, 60)
    assert footprint() == no_lab


def test_no_suite_starts_beside_the_users_lab_or_removes_it(no_lab):
    playbook("compute")
    theirs = footprint()
    done = run(*PYTEST, "--setup-only", "--exitfirst", "tests/node/test_server.py")
    assert (done.returncode, "a lab is up on this machine" in done.stdout) == (1, True), done.stdout
    assert footprint() == theirs
