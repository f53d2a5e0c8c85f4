"""The Neutron network of each segment of a chain."""

from vcpe.addresses import FIRST_VLANS, SIDES, Side
from vcpe.errors import InputError
from vcpe.model import Model
from vcpe.spec.cloud_vars import Edge
from vcpe.spec.host_vars import HostVars
from vcpe.spec.topology import FUNCTIONS_MAX, TENANTS_MAX, Topology
from vcpe.text import counted

_OWN_INNER_VLANS = range(101, 101 + FUNCTIONS_MAX * TENANTS_MAX)
_LAST_VLAN = 4094


class Segment(Model):
    existing: str | None = None  # a network to use as it is
    physnet: str | None = None  # None for whatever the cloud gives a project
    vlan: int | None = None  # None for flat


def own_physnets(node: HostVars) -> dict[str, str]:
    """Each node has its own cables, and so by default its own physnets."""
    return {part: given.physnet or f"{node.cloud_host}-{part}" for part, given in node.networks}


def plan_segments(node: HostVars, topology: Topology) -> list[Segment]:
    """Each tenant's in a row, from the LAN to the WAN."""
    each = len(topology.functions) - 1
    inner = _inner(node, topology, each * topology.tenants)
    lan, wan = (_edges(node, side, topology) for side in SIDES)
    return [it for at in range(topology.tenants) for it in (lan[at], *inner[at * each : (at + 1) * each], wan[at])]


def first_vlan(node: HostVars, side: Side, topology: Topology) -> int | None:
    """Of the frames that the tester sends there."""
    edge: Edge = getattr(node.networks, side)
    return edge.vlan or FIRST_VLANS[side] if topology.tenants > 1 else edge.vlan if edge.tagged else None


def _edges(node: HostVars, side: Side, topology: Topology) -> list[Segment]:
    edge: Edge = getattr(node.networks, side)
    if node.cloud and not (edge.name or edge.physnet):
        raise InputError(
            f"{node.name}: lab_networks.{side} is not set. Name the physnet that reaches the tester, as in "
            "{physnet: physnet1, vlan: 100}, or a network that exists, as in {name: lab-lan}."
        )
    physnet = own_physnets(node)[side]
    if topology.tenants == 1:
        return [Segment(existing=edge.name) if edge.name else Segment(physnet=physnet, vlan=edge.vlan)]
    # On a cloud that is not ours, no VLAN is taken that was not given.
    first = edge.vlan or FIRST_VLANS[side]
    last = edge.last_vlan or (0 if node.cloud else _LAST_VLAN)
    if edge.name or not edge.tagged or (node.cloud and not edge.vlan) or first + topology.tenants - 1 > last:
        raise InputError(
            f"{node.name}: {topology.name} has {topology.tenants} tenants, and each needs a tagged VLAN on "
            f"lab_networks.{side}. Give so many, as in {{physnet: physnet1, vlan: 100, last_vlan: "
            f"{99 + topology.tenants}}}."
        )
    return [Segment(physnet=physnet, vlan=first + at) for at in range(topology.tenants)]


def _inner(node: HostVars, topology: Topology, count: int) -> list[Segment]:
    inner = node.networks.inner
    if inner.vlans and node.cloud and not inner.physnet:
        raise InputError(f"{node.name}: lab_networks.inner has vlans, but no physnet. Add it.")
    if inner.names:
        offered = [Segment(existing=name) for name in inner.names]
    elif inner.physnet and not inner.vlans:
        offered = [Segment(physnet=inner.physnet)]
    elif node.cloud and not inner.physnet:
        offered = [Segment()] * count
    else:
        offered = [Segment(physnet=own_physnets(node)["inner"], vlan=vlan) for vlan in inner.vlans or _OWN_INNER_VLANS]
    if len(offered) < count:
        needs = topology.name if topology.tenants > 1 else f"a chain of {count + 1} routers"
        raise InputError(
            f"{node.name}: lab_networks.inner gives {counted(len(offered), 'network')}, and {needs} "
            f"needs {count}. List more {'names' if inner.names else 'vlans'}."
        )
    return offered[:count]
