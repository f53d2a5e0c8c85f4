"""What a node must run for one profile and topology. Roles build it."""

from vcpe.campaign.profiles import Knobs, Profile
from vcpe.campaign.topology import Topology
from vcpe.lab import chain, ovs
from vcpe.lab.guests import Agent
from vcpe.lab.host import STATE_DIR
from vcpe.lab.node import ROUTER_MB, SWITCH_MB, Node
from vcpe.lab.ovs import Bridge
from vcpe.lab.router_plan import LOCAL_GUEST_MB, Router, plan_router
from vcpe.lab.running import Running, RunningRouter, RunningSwitch
from vcpe.lab.survey import Survey
from vcpe.lab.switch_plan import Switch, plan_bridge, plan_switch
from vcpe.model import Model


class Layout(Model):
    switch: Switch
    bridge: Bridge
    routers: tuple[Router, ...]
    running: Running  # once it is built


def megabytes_to_borrow(survey: Survey, knobs: Knobs, router_count: int) -> int:
    """A server reserves its hugepages as it boots."""
    in_guests = survey.declared.runtime != "namespace"
    each_mb = LOCAL_GUEST_MB if in_guests else ROUTER_MB * (knobs.router == "dpdk")
    return (SWITCH_MB * (knobs.datapath == "dpdk") + each_mb * router_count) * (knobs.hugepages and survey.local)


def plan_layout(node: Node, profile: Profile, topology: Topology) -> Layout:
    knobs = node.possible(profile.knobs)
    placement = node.survey.placement(knobs)
    routers = [
        plan_router(node, knobs, placement, router, index, topology.routers)
        for index, router in enumerate(chain.routers(topology.routers))
    ]
    bridge = plan_bridge(node, knobs, placement, routers)
    running = Running(
        profile=profile.name,
        topology=topology.name,
        endpoints=chain.endpoints(topology.routers),
        routers=tuple(map(_running, routers)),
        switch=RunningSwitch(
            run_dir=str(STATE_DIR / "switch"),
            bridges=(ovs.BRIDGE,),
            ports={port.name: port.name for port in bridge.ports},
        ),
        edge_ports={"lan": bridge.ports[0].name, "wan": bridge.ports[-1].name},
        daemons=(ovs.DATABASE_DAEMON, ovs.SWITCH_DAEMON, *(router.name for router in routers if router.daemon)),
    )
    return Layout(switch=plan_switch(node, knobs, placement), bridge=bridge, routers=tuple(routers), running=running)


def _running(router: Router) -> RunningRouter:
    return RunningRouter(
        name=router.name,
        kind=router.kind,
        namespace=router.namespace,
        counters=router.counters,
        agent=Agent.in_folder(router.guest.folder) if router.guest else None,
    )
