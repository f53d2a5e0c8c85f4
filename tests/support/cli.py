"""The vcpe command in the tests' own process, which saves loading Python and SciPy for each call."""

import contextlib
import gc
import io
import subprocess
from unittest import mock

import pytest

from vcpe.cli.main import main


def call(*arguments, cwd="."):
    argv, out, err, thresholds = ["vcpe", *map(str, arguments)], io.StringIO(), io.StringIO(), gc.get_threshold()
    with (
        mock.patch("sys.argv", argv),
        contextlib.chdir(cwd),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    gc.set_threshold(*thresholds)
    return subprocess.CompletedProcess(argv, ended.value.code, out.getvalue(), err.getvalue())


def output(*arguments, cwd="."):
    done = call(*arguments, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
