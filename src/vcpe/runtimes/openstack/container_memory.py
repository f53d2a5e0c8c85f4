"""The memory that a cloud in containers needs, against what this machine has free."""

from collections.abc import Sequence

from vcpe.host import hugepages, memory
from vcpe.host.shell import Host
from vcpe.node.placement import place
from vcpe.records.facts import Facts
from vcpe.runtimes.guests import LOCAL_GUEST_MB
from vcpe.runtimes.openstack import containers
from vcpe.runtimes.openstack.node_plan import container_hugepages_mb
from vcpe.runtimes.openstack.refusals import NEEDS_HUGEPAGES
from vcpe.spec.host_vars import HostVars
from vcpe.spec.profiles import Profile
from vcpe.spec.topology import Topology

# Their services, and what those write.
_CONTROLLER_MB, _NODE_MB = 2048, 768

Steps = Sequence[tuple[Profile, Topology]]


def _node_mb(node: HostVars, steps: Steps) -> int:
    each_mb = node.router.size.ram_mb if node.router.size else LOCAL_GUEST_MB
    routers = max((chain.routers for profile, chain in steps if not profile.knobs.hugepages), default=0)
    return _NODE_MB + container_hugepages_mb(node, steps) + each_mb * routers


def needed_mb(nodes: Sequence[tuple[HostVars, Steps]]) -> int:
    larger_disk_mb = containers.disk_mb([node for node, _ in nodes]) - containers.disk_mb([])
    return _CONTROLLER_MB + larger_disk_mb + sum(_node_mb(node, steps) for node, steps in nodes)


def require_memory(host: Host, nodes: Sequence[tuple[HostVars, Steps]]) -> None:
    if (free_mb := memory.available_mb(host)) < (wanted_mb := needed_mb(nodes)):
        raise host.error(
            f"the containers need {wanted_mb:,} MB of memory, and {free_mb:,} MB is free, so none was started. "
            'Close other programs, or use "-i local", which needs no cloud.'
        )


def borrow_hugepages(host: Host, facts: Facts, nodes: Sequence[tuple[HostVars, Steps]]) -> bool:
    """The nodes' are this machine's. Returns whether it had too few."""
    megabytes = sum(container_hugepages_mb(node, steps) for node, steps in nodes)
    pages, pool = hugepages.shortfall_pages(host, megabytes), hugepages.pool_path(place(facts.usable_cpus).numa_node)
    if pages and (refusal := hugepages.borrow(host, pool, pages)):
        raise host.error(f"cannot get {megabytes:,} MB of hugepages: {refusal}, and {NEEDS_HUGEPAGES}.")
    return pages > 0
