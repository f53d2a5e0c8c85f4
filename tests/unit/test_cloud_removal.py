"""Removal in clouds that behave as ours does not."""

from types import SimpleNamespace
from unittest import mock

import pytest
from openstack.exceptions import NotFoundException

from support.hosts import ON_CLOUD, host_vars
from vcpe.errors import LabError
from vcpe.runtimes.openstack import owned
from vcpe.runtimes.openstack.api import Cloud


class DeferringNova:
    """One with a reclaim_instance_interval."""

    def __init__(self):
        self.server = SimpleNamespace(id="1", name="r1", status="ACTIVE", task_state=None, compute_host="node")
        self.server.metadata = {owned.ROUTER_KEY: "r1"}
        self.service = SimpleNamespace(host="node", state="up")

    def services(self, binary):
        return [self.service]

    def servers(self, tags):
        return [self.server] if self.server.status == "ACTIVE" else []

    def get_server(self, _):
        if self.server.status == "DELETED":
            raise NotFoundException
        return self.server

    def delete_server(self, server, force=False):
        server.status = "DELETED" if force else "SOFT_DELETED"


@pytest.fixture
def cloud():
    """Whatever a test does not fill in lists nothing."""
    return Cloud(host_vars(**ON_CLOUD), mock.MagicMock(current_project_id="ours"))


def test_a_server_whose_deletion_is_deferred_is_deleted_now(cloud):
    cloud.sdk.compute = nova = DeferringNova()
    assert owned.remove_chain(cloud)
    assert nova.server.status == "DELETED"


def test_nova_is_not_left_to_forget_a_guest_that_it_cannot_stop(cloud, monkeypatch):
    monkeypatch.setattr(owned, "_REPORT_TIMEOUT_S", 0)
    cloud.sdk.compute = nova = DeferringNova()
    nova.service.state = "down"
    with pytest.raises(LabError, match="nova-compute on node, without which its servers would run on"):
        owned.remove_chain(cloud)
    assert nova.server.status == "ACTIVE"


@pytest.mark.parametrize(
    "listing", ["network.ports", "network.networks", "image.images", "compute.flavors", "compute.aggregates"]
)
def test_a_thing_that_outlives_its_deletion_fails_the_teardown(cloud, listing):
    assert not owned.remove_all(cloud)
    thing = SimpleNamespace(id="1", name="vcpe-node:ours:it", description="vcpe-node:ours", hosts=[])
    cloud.sdk.configure_mock(**{f"{listing}.return_value": [thing]})
    with pytest.raises(LabError, match="the cloud still has vcpe-node:ours:it"):
        owned.remove_all(cloud)
