from types import SimpleNamespace

import pytest

from support.hosts import EXISTING, host_vars
from vcpe.errors import LabError
from vcpe.host import lock
from vcpe.host.shell import Host, Result
from vcpe.runtimes.openstack import reservation
from vcpe.runtimes.openstack.api import Cloud
from vcpe.runtimes.openstack.reservation import Holder

OURS, THEIRS = Holder("tester-1", "aaa"), Holder("tester-1", "bbb")


class Nova:
    def __init__(self):
        self.groups, self.meanwhile = [], []

    def server_groups(self):
        return list(self.groups)

    def create_server_group(self, name, policy):
        self.groups += [SimpleNamespace(id="id", name=it) for it in (*self.meanwhile, name)]

    def delete_server_group(self, group):
        self.groups.remove(group)


@pytest.fixture
def cloud():
    return Cloud(host_vars(**EXISTING), SimpleNamespace(compute=Nova()))


def test_a_host_is_one_labs_until_that_releases_it(cloud):
    assert [reservation.take(cloud, OURS), reservation.take(cloud, OURS._replace(address="192.0.2.1"))] == [True, False]
    with pytest.raises(LabError, match="another lab of this project, with the tester tester-1, is using"):
        reservation.take(cloud, THEIRS)
    assert [reservation.release(cloud, lab) for lab in (THEIRS, OURS)] == [False, True]
    assert reservation.take(cloud, THEIRS)


def test_another_host_of_the_cloud_stays_free(cloud):
    reservation.take(cloud, OURS)
    assert reservation.take(Cloud(host_vars(**EXISTING | {"cloud_host": "other"}), cloud.sdk), THEIRS)


def test_a_lab_that_meets_another_as_it_reserves_gives_way(cloud):
    cloud.sdk.compute.meanwhile = [f"{cloud.tag} is reserved by tester-2 bbb"]
    with pytest.raises(LabError, match="tester-2"):
        reservation.take(cloud, OURS)
    assert [group.name for group in cloud.sdk.compute.groups] == cloud.sdk.compute.meanwhile


def test_a_tester_that_cannot_be_reached_is_known_by_its_address(cloud):
    reservation.take(cloud, OURS)
    assert [bool(reservation.rival(cloud, Holder(it, None))) for it in ("tester-1", "tester-2", "")] == [
        False,
        True,
        True,
    ]


def test_machines_differ_by_their_id_and_their_clones_by_name():
    told = ("1111\nlab\n", "2222\nlab\n", "1111\nclone\n", "1111\nlab\n")
    assert len({lock.identity(Host("tester", lambda *_, text=text: Result(0, text, ""))) for text in told}) == 3
