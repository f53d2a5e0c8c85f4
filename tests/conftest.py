import os
import subprocess

import pytest
from hypothesis import settings

from support import ROOT, roots
from support.lab import VCPE, daemon_pid, footprint, giving_way, succeed
from vcpe.lab.ovs import SWITCH_DAEMON

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


def pytest_collection_modifyitems(items):
    """First the tests that leave a core idle, for the checks of `make test-all` and for the roots' builds."""
    first = {"test_ssh": -3, "test_two_nodes": -2, "test_server": -1}
    items.sort(key=lambda item: first.get(item.path.stem, 0))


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


@pytest.fixture(scope="session", autouse=True)
def roots_ahead(request):
    """A root takes minutes of one core. With both suites to run, both are built while the first tests do."""
    if not {"node", "cloud"} <= {item.path.parent.name for item in request.session.items}:
        yield {}
        return
    with roots.idle_builder() as builder:
        yield {"server": builder.submit(roots.server_root), "cloud": builder.submit(roots.cloud_root)}


@pytest.fixture(scope="session")
def pristine():
    """The machine with no lab on it. A lab that is up is someone's work, so the tests stop and leave it."""
    found = footprint()
    if "/run/vcpe" in found["folders"]:
        pytest.fail('a lab is up on this machine. Run "vcpe down" first.')
    return found


def take_down(pristine):
    if footprint() != pristine:
        succeed(VCPE, "down")
    assert footprint() == pristine


@pytest.fixture
def no_lab(pristine):
    """For a test that starts without a lab."""
    yield pristine
    take_down(pristine)


@pytest.fixture(scope="module")
def shared_lab(pristine, tmp_path_factory):
    """For a module whose tests share a lab, to save building one each."""
    # One router, because each more takes a share of the core that Ansible runs on.
    inventory = tmp_path_factory.mktemp("shared") / "hosts.yml"
    inventory.write_text((ROOT / "inventories/local/hosts.yml").read_text().replace(": chain", ": single"))
    succeed(VCPE, "up", "-i", inventory)
    succeed("sh", "-c", giving_way(f"{daemon_pid(SWITCH_DAEMON)} {daemon_pid('r1')}"))
    yield
    take_down(pristine)
