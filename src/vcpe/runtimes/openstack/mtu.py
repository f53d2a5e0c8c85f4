"""Whether a campaign's frames fit a chain's networks. A tunnel leaves less than Ethernet: 1442 with Geneve."""

from collections.abc import Iterable, Sequence
from typing import Any

from vcpe.errors import InputError
from vcpe.runtimes.openstack import lookup, owned
from vcpe.runtimes.openstack.api import Cloud
from vcpe.runtimes.openstack.networks import Segment, plan_segments
from vcpe.spec.plan import Block, Trial
from vcpe.spec.units import HEADER_AND_FCS_BYTES, USUAL_MTU


def of_network(network: Any) -> int:
    return min(network.mtu or USUAL_MTU, USUAL_MTU)


def _require_fit(cloud: Cloud, place: str, mtu: int, trials: Iterable[Trial]) -> None:
    most = mtu + HEADER_AND_FCS_BYTES
    for trial in trials:
        if (size := max(stream.largest_size for stream in trial.traffic.streams)) > most:
            raise InputError(
                f"{cloud.node.name}: the frames {trial.frame} have up to {size} bytes, and {place} "
                f"has an MTU of {mtu}, which is room for {most}. Use smaller frames, or set lab_networks.inner, lan "
                f"and wan to networks with an MTU of {USUAL_MTU}, such as VLANs."
            )


def _of_new_project_network(cloud: Cloud) -> int:
    """Neutron tells only of one that exists."""
    with cloud.doing("create a network to learn its MTU"):
        network = cloud.sdk.network.create_network(name=f"{cloud.tag}-mtu", description=cloud.tag)
        cloud.sdk.network.delete_network(network)
    return of_network(network)


def check_blocks(cloud: Cloud, blocks: Sequence[Block]) -> None:
    """Before the first of them. A provider network that is still to be made is left to `of_chain`."""
    users: dict[Segment, list[Trial]] = {}
    for block in blocks:
        for segment in plan_segments(cloud.node, block.topology):
            users.setdefault(segment, []).extend(block.trials)
    for segment, trials in users.items():
        if segment.existing:
            found = of_network(lookup.network(cloud, segment.existing))
            _require_fit(cloud, f'the network "{segment.existing}"', found, trials)
        elif not segment.physnet:
            found = cloud.despite_outages(lambda: _of_new_project_network(cloud))
            _require_fit(cloud, "a project's network, as between two routers,", found, trials)


def of_chain(cloud: Cloud, trials: Sequence[Trial]) -> int:
    """The least of the chain that stands. It refuses trials whose frames that would drop."""
    ids = sorted({port.network_id for port in owned.in_neutron(cloud, "ports")})
    with cloud.doing("read the networks' MTU"):
        narrowest = min(map(cloud.sdk.network.get_network, ids), key=of_network)
    _require_fit(cloud, f'the network "{narrowest.name}"', of_network(narrowest), trials)
    return of_network(narrowest)
