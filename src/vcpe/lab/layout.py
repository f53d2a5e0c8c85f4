"""What a node must run for one profile and topology. Roles build it."""

from vcpe.campaign.profiles import Knobs, Profile
from vcpe.campaign.topology import Topology
from vcpe.lab import chain
from vcpe.lab.chain import Side
from vcpe.lab.node import ROUTER_MB, SWITCH_MB, Node
from vcpe.lab.ovs import Bridge
from vcpe.lab.router_plan import LOCAL_GUEST_MB, Router, plan_router
from vcpe.lab.survey import Survey
from vcpe.lab.switch_plan import Switch, edge_port, plan_bridge, plan_switch
from vcpe.model import Model


class Layout(Model):
    profile: Profile
    topology: Topology
    switch: Switch
    bridge: Bridge
    routers: tuple[Router, ...]
    edge_ports: dict[Side, str]
    endpoints: tuple[chain.Endpoint, ...]


def megabytes_to_borrow(survey: Survey, knobs: Knobs, router_count: int) -> int:
    """A server reserves its hugepages as it boots."""
    in_guests = survey.declared.runtime == "qemu"
    each_mb = LOCAL_GUEST_MB if in_guests else ROUTER_MB * (knobs.router == "dpdk")
    return (SWITCH_MB * (knobs.datapath == "dpdk") + each_mb * router_count) * (knobs.hugepages and survey.local)


def plan_layout(node: Node, profile: Profile, topology: Topology) -> Layout:
    knobs = profile.knobs
    if node.no_hugepages_because:
        knobs = knobs.model_copy(update={"hugepages": False})
    if knobs.datapath == "kernel" and not node.survey.facts.kernel_datapath:
        knobs = knobs.model_copy(update={"datapath": "userspace"})
    placement = node.survey.placement(knobs)
    routers = [
        plan_router(node, knobs, placement, router, index, topology.routers)
        for index, router in enumerate(chain.routers(topology.routers))
    ]
    return Layout(
        profile=profile,
        topology=topology,
        switch=plan_switch(node, knobs, placement),
        bridge=plan_bridge(node, knobs, placement, routers),
        routers=tuple(routers),
        edge_ports={side: edge_port(node, knobs, side) for side in chain.SIDES},
        endpoints=chain.endpoints(topology.routers),
    )
