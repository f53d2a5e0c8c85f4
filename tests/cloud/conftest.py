import pytest

from support.cloud import admin_entry, connect, play
from support.lab import VCPE, footprint, succeed


@pytest.fixture(scope="session")
def first_run(pristine, tmp_path_factory):
    """The run folder of the run that builds the cloud. Its containers boot beforehand, so that it leaves them up."""
    folder = tmp_path_factory.mktemp("first") / "run"
    try:
        play("compute")
        succeed(VCPE, "run", "-i", "local-openstack", "-o", folder, timeout=1500)
        yield folder
    finally:
        succeed(VCPE, "down", "-i", "local-openstack")
    assert footprint() == pristine


@pytest.fixture(scope="session")
def admin(first_run):
    return connect(admin_entry())
