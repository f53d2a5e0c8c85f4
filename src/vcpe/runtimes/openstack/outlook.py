"""All that stands between a plan and a cloud that exists, for `vcpe doctor`. It only reads."""

import functools
from collections.abc import Iterator

from vcpe.errors import InputError, Obstacle, refusal_of
from vcpe.runtimes.openstack import lookup, mtu, owned
from vcpe.runtimes.openstack.api import Cloud
from vcpe.runtimes.openstack.chain_plan import ChainPlan
from vcpe.spec.units import HEADER_AND_FCS_BYTES, USUAL_MTU


def obstacles(cloud: Cloud, plan: ChainPlan) -> list[Obstacle]:
    found = [it for subject, check in lookup.checks(cloud, plan) for it in refusal_of(subject, cloud.node.name, check)]
    if not any(obstacle.subject == "flavor" for obstacle in found):
        found += refusal_of("quota", cloud.node.name, lambda: _check_quota(cloud, plan))
    return list(dict.fromkeys([*found, *_short_mtus(cloud)]))


def _short_mtus(cloud: Cloud) -> Iterator[Obstacle]:
    """Also of the networks that only a longer chain than the inventory's would use."""
    networks, inner = cloud.node.networks, cloud.node.networks.inner
    for name in filter(None, (networks.lan.name, *inner.names, networks.wan.name)):
        if refused := refusal_of("network", cloud.node.name, functools.partial(lookup.network, cloud, name)):
            yield from refused
        elif (found := mtu.of_network(lookup.network(cloud, name))) < USUAL_MTU:
            cause = f'"{name}" has an MTU of {found}, so frames above {found + HEADER_AND_FCS_BYTES} bytes are refused.'
            yield Obstacle("MTU", cause, blocks=False)
    if not (inner.names or inner.physnet):
        cause = (
            "a chain's routers are joined by project networks. If those are tunnels, a run refuses full-sized frames "
            "before it boots a router. For them, set lab_networks.inner."
        )
        yield Obstacle("MTU", cause, blocks=False)


def _check_quota(cloud: Cloud, plan: ChainPlan) -> None:
    """A chain of ours that stands has its share already."""
    if owned.servers(cloud):
        return
    sizes = [
        (size.vcpus, size.ram_mb) if (size := it.flavor.size) else _size_of(cloud, it.flavor.name)
        for it in plan.servers
    ]
    with cloud.doing("read the project's quota"):
        nova = cloud.sdk.compute.get_limits().absolute
        neutron = cloud.sdk.network.get_quota(cloud.project_id, details=True)
    new_networks = sum(not segment.existing for segment in plan.segments)
    sums = {
        "servers": (len(sizes), nova.instances, nova.instances_used),
        "vCPUs": (sum(vcpus for vcpus, _ in sizes), nova.total_cores, nova.total_cores_used),
        "MB of memory": (sum(ram_mb for _, ram_mb in sizes), nova.total_ram, nova.total_ram_used),
        "ports": (2 * len(sizes), neutron.ports["limit"], neutron.ports["used"]),
        "networks": (new_networks, neutron.networks["limit"], neutron.networks["used"]),
    }
    short = [
        f"{kind}: {needed:,} needed, {max(0, limit - used):,} free"
        for kind, (needed, limit, used) in sums.items()
        if needed and 0 <= limit < used + needed
    ]
    if short:
        raise InputError(f"the project's quota is short ({'; '.join(short)}). Raise it, or free some of it.")


def _size_of(cloud: Cloud, flavor: str) -> tuple[int, int]:
    found = lookup.flavor(cloud, flavor)
    return found.vcpus, found.ram
