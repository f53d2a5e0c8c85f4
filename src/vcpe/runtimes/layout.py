"""What a node must run for one profile and topology. Roles build it."""

from collections.abc import Sequence

from vcpe import addresses
from vcpe.addresses import port_name
from vcpe.host import ovs
from vcpe.host.ovs import Bridge
from vcpe.host.shell import STATE_DIR
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.node.placement import Placement
from vcpe.node.site import (
    DPDK_PROCESS_MB,
    LOCAL_SWITCH_MB,
    Site,
    socket_path,
)
from vcpe.node.switch import PortPlanner, SwitchPlan, plan_switch
from vcpe.runtimes.qemu.guests import Agent
from vcpe.runtimes.router_plan import LOCAL_GUEST_MB, VnfPlan, plan_router
from vcpe.runtimes.running import Running, RunningSwitch, RunningVnf
from vcpe.spec.profiles import Knobs, Profile
from vcpe.spec.topology import Topology


class Layout(Model):
    switch: SwitchPlan
    bridge: Bridge
    routers: tuple[VnfPlan, ...]
    running: Running  # once it is built


def megabytes_to_borrow(machine: Machine, knobs: Knobs, router_count: int) -> int:
    """A server reserves its hugepages as it boots."""
    in_guests = machine.vars.runtime != "namespace"
    each_mb = LOCAL_GUEST_MB if in_guests else DPDK_PROCESS_MB * (knobs.router == "dpdk")
    return (LOCAL_SWITCH_MB * (knobs.datapath == "dpdk") + each_mb * router_count) * (knobs.hugepages and machine.local)


def plan_layout(node: Site, profile: Profile, topology: Topology) -> Layout:
    knobs = node.possible(profile.knobs)
    placement = node.machine.placement(knobs)
    routers = [
        plan_router(node, knobs, placement, router, index, topology.routers)
        for index, router in enumerate(addresses.routers(topology.routers))
    ]
    bridge = plan_bridge(node, knobs, placement, routers)
    running = Running(
        profile=profile.name,
        topology=topology.name,
        endpoints=addresses.endpoints(topology.routers),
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


def _running(router: VnfPlan) -> RunningVnf:
    return RunningVnf(
        name=router.name,
        kind=router.kind,
        namespace=router.namespace,
        counters=router.counters,
        agent=Agent.in_folder(router.guest.folder) if router.guest else None,
    )


def plan_bridge(node: Site, knobs: Knobs, placement: Placement, routers: Sequence[VnfPlan]) -> Bridge:
    """One VLAN for each segment on a single bridge, as Neutron's integration bridge has it."""
    planner = PortPlanner(node, knobs, placement)
    lan, wan = planner.edge("lan", 1), planner.edge("wan", len(routers) + 1)
    inner = [
        planner.inner(
            port_name(router.name, interface.side),
            interface.segment + 1,
            placement.router_cpu(index),
            socket_path(router.name, interface.side) if router.vhost_user else None,
        )
        for index, router in enumerate(routers)
        for interface in router.interfaces
    ]
    return Bridge(
        datapath_type="system" if knobs.datapath == "kernel" else "netdev",
        namespace=node.namespace,
        ports=(lan, *inner, wan),
        free_pmds_to=node.machine.facts.allowed_cpus if knobs.datapath == "dpdk" and not knobs.pinning else (),
    )
