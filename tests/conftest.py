import os
import subprocess

import pytest
from hypothesis import settings

from support import ROOT

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")
pytest.register_assert_rewrite("support.lab")


def pytest_runtest_setup(item):
    if item.get_closest_marker("lab") and os.geteuid() != 0:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the lab tests need root: use `make test`")


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory):
    def build(name, *sources, flags=(), libraries=()):
        program = tmp_path_factory.mktemp("c") / name
        strict = ["-O2", "-g", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/benchmarks/tester"]
        subprocess.run(["gcc", *strict, *flags, *sources, *libraries, "-lm", "-o", program], check=True, timeout=120)
        return program

    return build
