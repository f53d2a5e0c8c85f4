"""Reserving a host of an existing cloud for one lab of a project. Two would take each other's things for their own.

A lab is known by its tester's host, whose lock already keeps that lab's runs apart. The reservation is an empty
server group, which any member may create, and which its name marks in the same request.
"""

from typing import Any, NamedTuple

from vcpe.runtimes.openstack.api import Cloud


class Holder(NamedTuple):
    address: str  # of the tester's host, in the inventory
    machine: str | None  # what that host says of itself, if it could be asked


def _prefix(cloud: Cloud) -> str:
    return f"{cloud.tag} is reserved by "


def _holder(cloud: Cloud, group: Any) -> Holder:
    address, _, machine = group.name.removeprefix(_prefix(cloud)).rpartition(" ")
    return Holder(address, machine)


def _groups(cloud: Cloud) -> list[Any]:
    with cloud.doing("list the server groups"):
        return [it for it in cloud.sdk.compute.server_groups() if it.name.startswith(_prefix(cloud))]


def _is_of(lab: Holder, holder: Holder) -> bool:
    return holder.machine == lab.machine if lab.machine else holder.address == lab.address


def rival(cloud: Cloud, lab: Holder) -> str | None:
    """What to tell, if another lab has reserved the host."""
    for group in _groups(cloud):
        if not _is_of(lab, holder := _holder(cloud, group)):
            return (
                f"another lab of this project, with the tester {holder.address}, is using {cloud.node.cloud_host}. "
                f'Wait for it, or run vcpe down there. If it is gone, run "openstack server group delete {group.id}", '
                "and then vcpe down here."
            )
    return None


def take(cloud: Cloud, lab: Holder) -> bool:
    """Returns whether it is new. Of two that are made at once, at most one stays."""
    is_new = not _groups(cloud)
    if is_new:
        with cloud.doing(f"reserve {cloud.node.cloud_host} with a server group"):
            cloud.sdk.compute.create_server_group(
                name=f"{_prefix(cloud)}{lab.address} {lab.machine}", policy="affinity"
            )
    if refusal := rival(cloud, lab):
        release(cloud, lab)
        raise cloud.error(refusal)
    return is_new


def release(cloud: Cloud, lab: Holder) -> bool:
    own = [group for group in _groups(cloud) if _is_of(lab, _holder(cloud, group))]
    for group in own:
        with cloud.doing(f"end the reservation of {cloud.node.cloud_host}"):
            cloud.sdk.compute.delete_server_group(group)
    return bool(own)
