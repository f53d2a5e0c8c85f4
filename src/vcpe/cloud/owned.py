"""What we made in a cloud for one node, and removing it.

Each thing gets the node's tag in the request that creates it, so that nothing is ever there unmarked.
"""

import re
from collections.abc import Collection
from typing import Any

from vcpe.cloud import lookup
from vcpe.cloud.api import Cloud
from vcpe.cloud.chain_plan import ChainPlan, Flavor
from vcpe.model import Model

ROUTER_KEY, KIND_KEY, PLAN_KEY = "vcpe_router", "vcpe_kind", "vcpe_plan"
AGGREGATE_OWNER_KEY = "vcpe_node"
_DELETE_TIMEOUT_S = 300


class Lacking(Model):
    image: bool
    flavors: tuple[Flavor, ...]
    aggregate: bool


def servers(cloud: Cloud) -> list[Any]:
    """In the chain's order."""
    with cloud.doing("list the servers"):
        found = [each for each in cloud.sdk.compute.servers(tags=cloud.tag) if ROUTER_KEY in each.metadata]
    return sorted(found, key=lambda server: int(re.sub(r"\D", "", server.metadata[ROUTER_KEY]) or 0))


def in_neutron(cloud: Cloud, kind: str) -> list[Any]:
    """By description, because Neutron takes tags only in a second request."""
    with cloud.doing(f"list the {kind}"):
        return list(getattr(cloud.sdk.network, kind)(description=cloud.tag, project_id=cloud.sdk.current_project_id))


def _images(cloud: Cloud) -> list[Any]:
    with cloud.doing("list the images"):
        return list(cloud.sdk.image.images(tag=cloud.tag, owner=cloud.sdk.current_project_id))


def _flavors(cloud: Cloud) -> list[Any]:
    return [flavor for flavor in lookup.all_flavors(cloud) if flavor.description == cloud.tag]


def _aggregates(cloud: Cloud) -> list[Any]:
    """Those of a cloud that is not ours are never touched. Metadata comes in a second request."""
    if cloud.node.cloud:
        return []
    with cloud.doing("list the aggregates"):
        named = [each for each in cloud.sdk.compute.aggregates() if each.name.startswith(f"{cloud.tag}-")]
    return [each for each in named if (each.metadata or {}).get(AGGREGATE_OWNER_KEY) == cloud.tag]


def chain_runs(cloud: Cloud, plan: ChainPlan) -> bool:
    found = [(server.status, server.metadata.get(PLAN_KEY)) for server in servers(cloud)]
    return found == [("ACTIVE", plan.fingerprint)] * len(plan.servers)


def remove_chain(cloud: Cloud) -> bool:
    """Returns whether there was any of it."""
    found = servers(cloud)
    for server in found:
        with cloud.doing(f"delete the server {server.name}"):
            cloud.sdk.compute.delete_server(server)
    if found:
        what = f"Nova to delete its servers. Check nova-compute on {cloud.node.cloud_host}"
        cloud.wait(lambda: not servers(cloud), _DELETE_TIMEOUT_S, what)
    for kind in ("port", "network"):
        for thing in in_neutron(cloud, f"{kind}s"):
            found.append(thing)
            with cloud.doing(f"delete the {kind} {thing.name}"):
                getattr(cloud.sdk.network, f"delete_{kind}")(thing)
    return bool(found)


def _remove_rest(cloud: Cloud, kept_names: Collection[str | None]) -> tuple[set[str], bool]:
    """Returns the names of those that were kept, and whether any was removed."""
    compute = cloud.sdk.compute
    # One that is not complete is what a killed run left.
    things = [(each, each.status == "active", cloud.sdk.image.delete_image) for each in _images(cloud)]
    things += [(each, True, compute.delete_flavor) for each in _flavors(cloud)]
    things += [(each, bool(each.hosts), lambda it: _delete_aggregate(cloud, it)) for each in _aggregates(cloud)]
    kept = set()
    for thing, complete, delete in things:
        if complete and thing.name in kept_names:
            kept.add(thing.name)
        else:
            with cloud.doing(f"delete {thing.name}"):
                delete(thing)
    return kept, len(kept) < len(things)


def _delete_aggregate(cloud: Cloud, aggregate: Any) -> None:
    for host in aggregate.hosts:
        cloud.sdk.compute.remove_host_from_aggregate(aggregate, host)
    cloud.sdk.compute.delete_aggregate(aggregate)


def make_room(cloud: Cloud, plan: ChainPlan) -> Lacking:
    """Removes all that the plan has no use for, and says what it still needs."""
    remove_chain(cloud)
    whole = {each.name for each in _flavors(cloud) for own in plan.flavors if own.extra_specs == each.extra_specs}
    kept, _ = _remove_rest(cloud, {plan.image.name, plan.aggregate, *whole})
    return Lacking(
        image=plan.image.file is not None and plan.image.name not in kept,
        flavors=tuple(flavor for flavor in plan.flavors if flavor.size and flavor.name not in kept),
        aggregate=plan.aggregate is not None and plan.aggregate not in kept,
    )


def remove_all(cloud: Cloud) -> bool:
    return remove_chain(cloud) | _remove_rest(cloud, ())[1]
