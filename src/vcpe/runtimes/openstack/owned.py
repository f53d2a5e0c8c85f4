"""What we made in a cloud for one node and one project, and removing it.

Each thing is marked in the request that creates it, so that nothing is ever there unmarked.
"""

import contextlib
import re
from collections.abc import Collection
from typing import Any

from openstack.exceptions import NotFoundException

from vcpe.model import fingerprint
from vcpe.runtimes.openstack import lookup, readiness
from vcpe.runtimes.openstack.api import Cloud
from vcpe.runtimes.openstack.chain_plan import ChainPlan
from vcpe.text import listed

ROUTER_KEY, KIND_KEY, PLAN_KEY = "vcpe_router", "vcpe_kind", "vcpe_plan"
_DELETE_TIMEOUT_S = 300
_REPORT_TIMEOUT_S = 60  # nova-compute reports every 10 s


def servers(cloud: Cloud) -> list[Any]:
    """In the chain's order. Unless asked for all projects, Nova shows even an admin only this one's."""
    with cloud.doing("list the servers"):
        found = [each for each in cloud.sdk.compute.servers(tags=cloud.tag) if ROUTER_KEY in each.metadata]
    return sorted(found, key=lambda server: int(re.sub(r"\D", "", server.metadata[ROUTER_KEY]) or 0))


def in_neutron(cloud: Cloud, kind: str) -> list[Any]:
    """By description, because Neutron takes tags only in a second request."""
    with cloud.doing(f"list the {kind}"):
        return list(getattr(cloud.sdk.network, kind)(description=cloud.tag, project_id=cloud.project_id))


def images(cloud: Cloud) -> list[Any]:
    with cloud.doing("list the images"):
        return list(cloud.sdk.image.images(tag=cloud.tag, owner=cloud.project_id))


def flavors(cloud: Cloud) -> list[Any]:
    return [flavor for flavor in lookup.all_flavors(cloud) if flavor.description == cloud.mark]


def aggregates(cloud: Cloud) -> list[Any]:
    """By name, because metadata comes in a second request. Those of a cloud that is not ours are never touched."""
    if cloud.node.cloud:
        return []
    with cloud.doing("list the aggregates"):
        return [each for each in cloud.sdk.compute.aggregates() if each.name.startswith(f"{cloud.mark}:")]


def chain_runs(cloud: Cloud, plan: ChainPlan) -> bool:
    found = [(server.status, server.metadata.get(PLAN_KEY)) for server in servers(cloud)]
    return found == [("ACTIVE", fingerprint(plan))] * len(plan.servers)


def _await_compute(cloud: Cloud, host: str) -> None:
    """While it is down, Nova deletes only its record of a server, and the guest runs on."""

    def is_up() -> bool:
        with cloud.doing("list Nova's compute nodes"):
            service = readiness.compute_service(cloud, host)
        return service is None or bool(service.state == "up")

    what = (
        f"nova-compute on {host}, without which its servers would run on. Start it. If that host is gone, "
        f'delete the servers that have the tag {cloud.tag} with "openstack server delete"'
    )
    cloud.wait(is_up, _REPORT_TIMEOUT_S, what)


def _is_gone(cloud: Cloud, server: Any) -> bool:
    """By id, because a cloud that defers deletion hides the server from the list, and keeps its CPUs and pages."""
    with cloud.doing(f"delete the server {server.name}"), contextlib.suppress(NotFoundException):
        found = cloud.sdk.compute.get_server(server.id)
        if found.status == "SOFT_DELETED" and not found.task_state:
            cloud.sdk.compute.delete_server(found, force=True)
        return False
    return True


def _remove_servers(cloud: Cloud) -> bool:
    found = servers(cloud)
    for host in {server.compute_host for server in found} - {None}:
        _await_compute(cloud, host)
    for server in found:
        with cloud.doing(f"delete the server {server.name}"):
            cloud.sdk.compute.delete_server(server)
    what = f"Nova to delete its servers. Check nova-compute on {cloud.node.cloud_host}"
    cloud.wait(lambda: all(_is_gone(cloud, server) for server in found), _DELETE_TIMEOUT_S, what)
    return bool(found)


def remove_chain(cloud: Cloud) -> bool:
    """Returns whether there was any of it."""
    removed = _remove_servers(cloud)
    for kind in ("port", "network"):
        for thing in in_neutron(cloud, f"{kind}s"):
            removed = True
            with cloud.doing(f"delete the {kind} {thing.name}"):
                getattr(cloud.sdk.network, f"delete_{kind}")(thing)
    return removed


def remove_rest(cloud: Cloud, kept_ids: Collection[object] = ()) -> bool:
    """What servers are made from. Returns whether any was removed."""
    things = [(each, cloud.sdk.image.delete_image) for each in images(cloud)]
    things += [(each, cloud.sdk.compute.delete_flavor) for each in flavors(cloud)]
    things += [(each, lambda it: _delete_aggregate(cloud, it)) for each in aggregates(cloud)]
    doomed = [(thing, delete) for thing, delete in things if thing.id not in kept_ids]
    for thing, delete in doomed:
        with cloud.doing(f"delete {thing.name}"):
            delete(thing)
    return bool(doomed)


def _delete_aggregate(cloud: Cloud, aggregate: Any) -> None:
    for host in aggregate.hosts:
        cloud.sdk.compute.remove_host_from_aggregate(aggregate, host)
    cloud.sdk.compute.delete_aggregate(aggregate)


def remove_all(cloud: Cloud) -> bool:
    """Then it looks again: the SDK takes a 404 for success, and Neutron and Glance also refuse with one."""
    removed = remove_chain(cloud) | remove_rest(cloud)
    left = [*servers(cloud), *in_neutron(cloud, "ports"), *in_neutron(cloud, "networks")]
    left += [*images(cloud), *flavors(cloud), *aggregates(cloud)]
    if left:
        names = listed(each.name for each in left)
        raise cloud.error(f"the cloud still has {names}. Check that this user may delete them.")
    return removed
