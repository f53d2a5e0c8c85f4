import fcntl
import os
import signal
import subprocess

import pytest
from hypothesis import settings

from support import ROOT, roots, wire
from support.lab import VCPE, daemon_pid, giving_way, succeed
from support.ownership import own_lab, refuse_another_lab
from vcpe.host.ovs import SWITCH_DAEMON

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

CHECKS_LOCK = ROOT / ".venv/checks.lock"  # `make test` holds it while the linters and the unit tests run
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# These node tests leave a core idle, for the roots' builds. The containers' own tests need the machine without a cloud.
FIRST = ("test_ssh", "test_two_nodes", "test_server", "test_roles", "test_guests", "test_containers")
# The shared lab starts tuned, and these leave it in the baseline.
LAST = ("test_explanations", "test_campaigns")


def pytest_sessionstart():
    # The tests' own verdicts are no summary of a CI job.
    os.environ.pop("GITHUB_STEP_SUMMARY", None)

    def stop(*_):
        """As on Ctrl-C, so that the fixtures clean up. A wrapper may pass the same signal on once more."""
        for number in STOP_SIGNALS:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in STOP_SIGNALS:
        signal.signal(number, stop)


def pytest_collection_modifyitems(items):
    ranks = {name: index - len(FIRST) for index, name in enumerate((*FIRST, None, *LAST))}

    def turn(item):
        timed = item.get_closest_marker("untimed") is None
        return "shared_lab" in item.fixturenames, timed, ranks.get(item.path.stem, 0)

    items.sort(key=turn)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if not item.get_closest_marker("lab"):
        return
    if os.geteuid() != 0:
        pytest.fail("the lab tests need root: use `make test`", pytrace=False)
    if not item.get_closest_marker("untimed") and CHECKS_LOCK.exists():
        with CHECKS_LOCK.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)


@pytest.fixture(scope="session")
def compile_c(tmp_path_factory):
    def build(name, *sources, flags=(), libraries=()):
        program = tmp_path_factory.mktemp("c") / name
        strict = ["-O2", "-g", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/benchmarks/tester"]
        subprocess.run(["gcc", *strict, *flags, *sources, *libraries, "-lm", "-o", program], check=True, timeout=120)
        return program

    return build


@pytest.fixture(scope="session")
def router_program(tmp_path_factory):
    return wire.build(ROOT / "vnf_images/dpdk-router", tmp_path_factory.mktemp("router"))


@pytest.fixture(scope="session")
def tester_program(tmp_path_factory):
    return wire.build(ROOT / "benchmarks/tester", tmp_path_factory.mktemp("tester"))


@pytest.fixture(scope="session", autouse=True)
def nobodys_lab(request):
    """A lab that is up is someone's work, and any load beside it would spoil its figures."""
    if any(item.get_closest_marker("lab") for item in request.session.items):
        refuse_another_lab()


@pytest.fixture(scope="session", autouse=True)
def roots_ahead(nobodys_lab, request):
    """A root takes minutes of one core. With both suites to run, both are built while the first tests do."""
    if not {"node", "cloud"} <= {item.path.parent.name for item in request.session.items}:
        yield {}
        return
    with roots.idle_builder() as builder:
        yield {"server": builder.submit(roots.server_root), "cloud": builder.submit(roots.cloud_root)}


@pytest.fixture
def no_lab():
    """For a test that starts without a lab. It gives the machine's footprint."""
    with own_lab() as before:
        yield before


@pytest.fixture(scope="session")
def shared_lab(tmp_path_factory):
    """Its tests run last, since it stays up for all of them."""
    # One router, because each more takes a share of the core that Ansible runs on.
    inventory = tmp_path_factory.mktemp("shared") / "hosts.yml"
    inventory.write_text((ROOT / "inventories/local/hosts.yml").read_text().replace(": chain", ": single"))
    with own_lab():
        succeed(VCPE, "up", "-i", inventory)
        succeed("sh", "-c", giving_way(f"{daemon_pid(SWITCH_DAEMON)} {daemon_pid('r1')}"))
        yield
