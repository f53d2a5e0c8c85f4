"""The tests remove what they made, however they end, and nothing else."""

import contextlib
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import ROOT
from support.lab import VCPE, footprint
from vcpe.host.shell import STATE_DIR, words


@contextlib.contextmanager
def undone_by(script):
    """Runs the script as the block ends. It waits for that in a session of its own, so it outlasts a killed suite."""
    command = ["sh", "-c", 'read -r _; exec timeout -s KILL 600 sh -ec "$0"', script]
    with tempfile.TemporaryFile("w+") as log:
        streams = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
        with subprocess.Popen(command, cwd=ROOT, start_new_session=True, **streams) as guard:
            try:
                yield
            finally:
                guard.communicate()
        log.seek(0)
        assert guard.returncode == 0, log.read()[-3000:]


def refuse_another_lab():
    if Path(STATE_DIR).exists():
        pytest.fail('a lab is up on this machine, and the tests leave it alone. Run "vcpe down" first.', pytrace=False)


@contextlib.contextmanager
def own_lab(*options, enter=()):
    """For a block that may build a lab. It yields the machine's footprint without one, and holds the end to that."""
    refuse_another_lab()
    before = footprint()
    with undone_by(f"[ ! -e {STATE_DIR} ] || {words(*enter, VCPE, 'down', *options)}"):
        yield before
    assert footprint() == before
