"""The Neutron network of each segment of a chain."""

from vcpe.errors import InputError
from vcpe.model import Model
from vcpe.spec.cloud_vars import Edge
from vcpe.spec.host_vars import HostVars
from vcpe.spec.topology import FUNCTIONS_MAX
from vcpe.text import counted

_OWN_INNER_VLANS = tuple(range(101, 100 + FUNCTIONS_MAX))


class Segment(Model):
    existing: str | None = None  # a network to use as it is
    physnet: str | None = None  # None for whatever the cloud gives a project
    vlan: int | None = None  # None for flat


def own_physnets(node: HostVars) -> dict[str, str]:
    """Each node has its own cables, and so by default its own physnets."""
    return {part: given.physnet or f"{node.cloud_host}-{part}" for part, given in node.networks}


def plan_segments(node: HostVars, router_count: int) -> list[Segment]:
    return [
        _edge(node, "lan", node.networks.lan),
        *_inner(node, router_count - 1),
        _edge(node, "wan", node.networks.wan),
    ]


def _edge(node: HostVars, side: str, edge: Edge) -> Segment:
    if edge.name:
        return Segment(existing=edge.name)
    if node.cloud and not edge.physnet:
        raise InputError(
            f"{node.name}: lab_networks.{side} is not set. Name the physnet that reaches the tester, as in "
            "{physnet: physnet1, vlan: 100}, or a network that exists, as in {name: lab-lan}."
        )
    return Segment(physnet=own_physnets(node)[side], vlan=edge.vlan)


def _inner(node: HostVars, count: int) -> list[Segment]:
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
        raise InputError(
            f"{node.name}: lab_networks.inner gives {counted(len(offered), 'network')}, and a chain of {count + 1} "
            f"routers needs {count}. List more {'names' if inner.names else 'vlans'}."
        )
    return offered[:count]
