"""The images, flavors and aggregate that a chain's servers are made from."""

from vcpe.errors import InputError
from vcpe.model import Model
from vcpe.runtimes.openstack import lookup, owned
from vcpe.runtimes.openstack.api import Cloud
from vcpe.runtimes.openstack.chain_plan import AGGREGATE_KEY, ChainPlan, Flavor, Image


class Stock(Model):
    """Their ids, or None for each that the cloud lacks."""

    image_ids: dict[str, str | None]  # these two by their names in the plan
    flavor_ids: dict[str, str | None]
    aggregate_id: int | None = None


def make_room(cloud: Cloud, plan: ChainPlan) -> Stock:
    """Removes all of ours that the plan has no use for. One that is not complete is what a killed run left."""
    found = Stock(
        image_ids={planned.name: _find_image(cloud, planned) for planned in plan.images},
        flavor_ids={planned.name: _find_flavor(cloud, planned) for planned in plan.flavors},
        aggregate_id=_find_aggregate(cloud, plan.aggregate) if plan.aggregate else None,
    )
    owned.remove_chain(cloud)
    owned.remove_rest(cloud, {*found.image_ids.values(), *found.flavor_ids.values(), found.aggregate_id})
    return found


def supply(cloud: Cloud, plan: ChainPlan) -> Stock:
    """Makes what the cloud lacks. It may be done again after any failure, and then makes nothing twice."""
    found = make_room(cloud, plan)
    return Stock(
        image_ids={each.name: found.image_ids[each.name] or _upload(cloud, each) for each in plan.images},
        flavor_ids={each.name: found.flavor_ids[each.name] or _create_flavor(cloud, each) for each in plan.flavors},
        aggregate_id=found.aggregate_id or (_create_aggregate(cloud, plan.aggregate) if plan.aggregate else None),
    )


def _global_name(cloud: Cloud, planned: str) -> str:
    return cloud.mark + ":" + planned.removeprefix(f"{cloud.tag}-")


def _find_image(cloud: Cloud, planned: Image) -> str | None:
    if planned.file is None:
        return str(lookup.image(cloud, planned.name).id)
    return next((each.id for each in owned.images(cloud) if (each.name, each.status) == (planned.name, "active")), None)


def _upload(cloud: Cloud, planned: Image) -> str:
    with cloud.doing(f"upload the image {planned.file}"):
        image = cloud.sdk.image.create_image(
            planned.name,
            filename=planned.file,
            disk_format=planned.disk_format,
            visibility="private",
            tags=[cloud.tag],
            allow_duplicates=True,  # or the SDK would look at every project's images of that name
            wait=True,
        )
    return str(image.id)


def _find_flavor(cloud: Cloud, planned: Flavor) -> str | None:
    if planned.size is None:
        return str(lookup.flavor(cloud, planned.name).id)
    name = _global_name(cloud, planned.name)
    for each in (each for each in lookup.all_flavors(cloud) if each.name == name):
        if each.description != cloud.mark:
            raise InputError(
                f'{cloud.node.name}: the flavor "{name}" is not vcpe\'s, and Nova allows no second of that name. '
                "Delete it, or set lab_router.flavor."
            )
        if each.extra_specs == planned.extra_specs:
            return str(each.id)
    return None


def _create_flavor(cloud: Cloud, planned: Flavor) -> str:
    assert planned.size
    name, nova = _global_name(cloud, planned.name), cloud.sdk.compute
    size = {"vcpus": planned.size.vcpus, "ram": planned.size.ram_mb, "disk": planned.size.disk_gb}
    with cloud.doing(f"create the flavor {name}"):
        flavor = nova.create_flavor(name=name, description=cloud.mark, is_public=False, **size)
        if planned.extra_specs:
            nova.create_flavor_extra_specs(flavor, planned.extra_specs)
    return str(flavor.id)


def _find_aggregate(cloud: Cloud, planned: str) -> int | None:
    wanted = (_global_name(cloud, planned), [cloud.node.cloud_host], {AGGREGATE_KEY: planned})
    return next((it.id for it in owned.aggregates(cloud) if (it.name, it.hosts, it.metadata) == wanted), None)


def _create_aggregate(cloud: Cloud, planned: str) -> int:
    name, nova = _global_name(cloud, planned), cloud.sdk.compute
    with cloud.doing(f"create the aggregate {name}"):
        aggregate = nova.create_aggregate(name=name)
        nova.set_aggregate_metadata(aggregate, {AGGREGATE_KEY: planned})
        nova.add_host_to_aggregate(aggregate, cloud.node.cloud_host)
    return int(aggregate.id)
