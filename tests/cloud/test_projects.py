"""Two projects on one cloud. Both users are admins, who see and may change all that the other has."""

import contextlib
import os
from types import SimpleNamespace
from unittest import mock

import pytest
import yaml

from support.cloud import DIRECT, connect, new_project, resources, tiny_image
from support.hosts import EXISTING, server
from vcpe.errors import InputError
from vcpe.runtimes.openstack import api, lookup, owned, stock
from vcpe.runtimes.openstack.chain_plan import Image, plan_chain
from vcpe.spec.profiles import shipped_profile
from vcpe.spec.topology import parse_topology

pytestmark = pytest.mark.lab

MACHINE = server(**EXISTING)


def product_with(entry, folder):
    (folder / "clouds.yaml").write_text(yaml.safe_dump({"clouds": {"theirs": entry}}))
    with mock.patch.dict(os.environ, OS_CLIENT_CONFIG_FILE=str(folder / "clouds.yaml")):
        return api.connect(MACHINE.vars)


@pytest.fixture(scope="module")
def projects(admin, tmp_path_factory):
    entries = [new_project(admin, name) for name in ("first", "second")]
    with mock.patch.dict(os.environ, DIRECT):
        ours, other = (product_with(entry, tmp_path_factory.mktemp("project")) for entry in entries)
        yield SimpleNamespace(ours=ours, other=other, entry=entries[0])


@pytest.fixture
def make(projects):
    """Makes things that last for one test. Each is private to the project that makes it, unless it says otherwise."""
    with contextlib.ExitStack() as stack:

        def network(cloud, name, **more):
            made = cloud.sdk.network.create_network(name=name, **more)
            stack.callback(cloud.sdk.network.delete_network, made)
            cloud.sdk.network.create_subnet(network_id=made.id, cidr="198.18.9.0/24", ip_version=4)
            return made

        def image(cloud, name, **more):
            made = tiny_image(cloud.sdk, name, **more)
            stack.callback(cloud.sdk.image.delete_image, made)
            return made

        def flavor(cloud, name, **more):
            made = cloud.sdk.compute.create_flavor(name=name, vcpus=1, ram=64, disk=1, **{"is_public": False} | more)
            stack.callback(cloud.sdk.compute.delete_flavor, made)
            if not made.is_public:
                cloud.sdk.compute.flavor_add_tenant_access(made, cloud.project_id)
            return made

        yield SimpleNamespace(network=network, image=image, flavor=flavor)


@pytest.mark.parametrize(
    ("kind", "for_all"),
    [("network", {"is_shared": True}), ("image", {"visibility": "public"}), ("flavor", {"is_public": True})],
)
def test_a_name_means_ours_or_a_shared_one_and_an_id_means_any(projects, make, kind, for_all):
    find, create = getattr(lookup, kind), getattr(make, kind)
    theirs = create(projects.other, "private")
    with pytest.raises(InputError, match=f"To use another project's, give its id: {theirs.id}"):
        find(projects.ours, "private")
    assert find(projects.ours, theirs.id).id == find(projects.other, "private").id == theirs.id
    shared = create(projects.other, "common", **for_all)
    assert find(projects.ours, "common").id == shared.id


@pytest.mark.parametrize(("kind", "for_all"), [("network", {"is_shared": True}), ("image", {"visibility": "public"})])
def test_another_projects_namesake_is_ignored_unless_it_is_shared(projects, make, kind, for_all):
    find, create = getattr(lookup, kind), getattr(make, kind)
    ours, _ = create(projects.ours, "edge"), create(projects.other, "edge")
    assert find(projects.ours, "edge").id == ours.id
    first, second = sorted([ours.id, create(projects.other, "edge", **for_all).id])
    with pytest.raises(InputError, match=f"any of the {kind}s {first} and {second}. Give the id of one"):
        find(projects.ours, "edge")


def test_what_is_shared_with_our_project_alone_has_its_name_but_an_image_only_once_we_accept_it(projects, make):
    ours, other = projects.ours, projects.other
    network, image = make.network(other, "lent"), make.image(other, "lent", visibility="shared")
    grant = {"object_type": "network", "action": "access_as_shared", "target_project_id": ours.project_id}
    other.sdk.network.create_rbac_policy(object_id=network.id, **grant)
    assert lookup.network(ours, "lent").id == network.id
    make.image(other, "lent", visibility="community")
    member = other.sdk.image.add_member(image, member_id=ours.project_id)
    with pytest.raises(InputError, match="belongs to this project or is shared with it"):
        lookup.image(ours, "lent")
    ours.sdk.image.update_member(member, image, status="accepted")
    assert lookup.image(ours, "lent").id == image.id


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "router.img").write_bytes(bytes(1024))
    planned = plan_chain(MACHINE, shipped_profile("baseline"), parse_topology("single"), {})
    image = Image(name="router", file=str(tmp_path / "router.img"))
    return planned.model_copy(update={"servers": (planned.servers[0].model_copy(update={"image": image}),)})


def test_two_projects_on_one_host_each_keep_and_remove_only_their_own(projects, make, admin, plan):
    theirs = stock.supply(projects.other, plan)
    make.network(projects.other, "chain", description=projects.other.tag)
    before = resources(admin)
    made = stock.supply(projects.ours, plan)
    assert stock.supply(projects.ours, plan) == stock.make_room(projects.ours, plan) == made != theirs
    assert owned.remove_all(projects.ours)
    assert resources(admin) == before
    assert owned.remove_rest(projects.other)


def test_a_flavor_that_took_our_name_is_not_taken_over(projects, make, plan):
    stock.supply(projects.ours, plan)
    (ours,) = owned.flavors(projects.ours)
    owned.remove_rest(projects.ours)
    make.flavor(projects.other, ours.name)
    with pytest.raises(InputError, match="is not vcpe's"):
        stock.supply(projects.ours, plan)


def test_credentials_for_no_project_are_refused_since_nothing_would_be_filtered(projects, tmp_path):
    auth = {key: value for key, value in projects.entry["auth"].items() if not key.startswith("project_")}
    assert connect(projects.entry | {"auth": auth}).session.get_token()
    with pytest.raises(InputError, match="the credentials are for no project"):
        product_with(projects.entry | {"auth": auth}, tmp_path)
