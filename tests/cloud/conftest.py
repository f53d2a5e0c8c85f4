import pytest

from support.cloud import admin_entry, connect, play
from support.lab import VCPE, succeed
from support.ownership import own_lab


@pytest.fixture(scope="session")
def first_run(roots_ahead, tmp_path_factory):
    """The run folder of the run that builds the cloud. Its containers boot beforehand, so that it leaves them up."""
    folder = tmp_path_factory.mktemp("first") / "run"
    root = roots_ahead["cloud"].result() if roots_ahead else None
    with own_lab("-i", "local-openstack"):
        play("compute")
        assert not root or root.exists(), "the role replaced the root that was built ahead: fix support/roots.py"
        succeed(VCPE, "run", "-i", "local-openstack", "-o", folder, timeout=1500)
        yield folder


@pytest.fixture(scope="session")
def admin(first_run):
    return connect(admin_entry())
