"""The image, flavors and aggregate that a chain's servers are made from: their ids, and which are still to make.

The modules of openstack.cloud take over whatever has the id or the name that they are given, whoever owns it. So each
new thing gets ones that nothing else has.
"""

import uuid

from vcpe.errors import InputError
from vcpe.model import Model
from vcpe.runtimes.openstack import lookup, owned
from vcpe.runtimes.openstack.api import Cloud
from vcpe.runtimes.openstack.chain_plan import AGGREGATE_KEY, ChainPlan, Flavor


class NewFlavor(Flavor):
    id: str


class Stock(Model):
    image_id: str
    flavor_ids: dict[str, str]  # by their names in the plan
    new_image: str | None  # its name
    new_flavors: tuple[NewFlavor, ...]
    new_aggregate: str | None  # its name


def make_room(cloud: Cloud, plan: ChainPlan) -> Stock:
    """Removes all of ours that the plan has no use for. One that is not complete is what a killed run left."""
    image_id, new_image = _image(cloud, plan)
    flavors = {planned.name: _flavor(cloud, planned) for planned in plan.flavors}
    aggregate_id, new_aggregate = _aggregate(cloud, plan)
    stock = Stock(
        image_id=image_id,
        flavor_ids={name: flavor_id for name, (flavor_id, _) in flavors.items()},
        new_image=new_image,
        new_flavors=tuple(new for _, new in flavors.values() if new),
        new_aggregate=new_aggregate,
    )
    owned.remove_chain(cloud)
    owned.remove_rest(cloud, {image_id, *stock.flavor_ids.values(), aggregate_id})
    return stock


def _global_name(cloud: Cloud, planned: str) -> str:
    return cloud.mark + ":" + planned.removeprefix(f"{cloud.tag}-")


def _image(cloud: Cloud, plan: ChainPlan) -> tuple[str, str | None]:
    if plan.image.file is None:
        return lookup.image(cloud, plan.image.name).id, None
    for each in owned.images(cloud):
        if (each.name, each.status) == (f"{plan.image.name}-{each.id}", "active"):
            return each.id, None
    new_id = str(uuid.uuid4())
    return new_id, f"{plan.image.name}-{new_id}"


def _flavor(cloud: Cloud, planned: Flavor) -> tuple[str, NewFlavor | None]:
    if planned.size is None:
        return lookup.flavor(cloud, planned.name).id, None
    name = _global_name(cloud, planned.name)
    for each in (each for each in lookup.all_flavors(cloud) if each.name == name):
        if each.description != cloud.mark:
            raise InputError(
                f'{cloud.node.name}: the flavor "{name}" is not vcpe\'s, and Nova allows no second of that name. '
                "Delete it, or set lab_router.flavor."
            )
        if each.extra_specs == planned.extra_specs:
            return each.id, None
    new = NewFlavor(id=str(uuid.uuid4()), name=name, size=planned.size, extra_specs=planned.extra_specs)
    return new.id, new


def _aggregate(cloud: Cloud, plan: ChainPlan) -> tuple[int | None, str | None]:
    if plan.aggregate is None:
        return None, None
    name = _global_name(cloud, plan.aggregate)
    for each in owned.aggregates(cloud):
        if (each.name, each.hosts, each.metadata) == (name, [cloud.node.cloud_host], {AGGREGATE_KEY: plan.aggregate}):
            return each.id, None
    return None, name
