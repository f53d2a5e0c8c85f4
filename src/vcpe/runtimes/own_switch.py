"""What the runtimes share that run a chain on the lab's own switch. Each of them only plans a VNF."""

import abc
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from vcpe import addresses
from vcpe.addresses import SIDES, Addressing, port_name
from vcpe.host import cpu_idle, daemons, hugepages, namespaces, ovs, parts, ports
from vcpe.host.daemons import Daemon
from vcpe.host.namespaces import LinkEnd
from vcpe.host.ovs import Bridge
from vcpe.host.shell import Host
from vcpe.node.placement import Placement
from vcpe.node.site import LOCAL_SWITCH_MB, Site, socket_path
from vcpe.node.switch import PortPlanner, SwitchPlan, plan_switch, start_switch
from vcpe.runtimes.base import Runtime
from vcpe.runtimes.running import CounterSource, Running, RunningSwitch, RunningVnf
from vcpe.spec.functions import Function
from vcpe.spec.profiles import Knobs, Profile
from vcpe.spec.topology import Topology


@dataclass(frozen=True)
class Position:
    """A function at its place in a chain."""

    site: Site
    knobs: Knobs
    placement: Placement
    function: Function
    addressing: Addressing
    index: int  # these two among the VNFs of all tenants
    count: int


class VnfPlan(Addressing):
    vhost_user: bool
    read_counters: str
    namespace: str | None = None
    links: tuple[tuple[LinkEnd, LinkEnd], ...] = ()
    taps: tuple[LinkEnd, ...] = ()
    files: dict[str, str] = {}
    before: str = ""  # shell text for before its daemon starts
    daemon: Daemon | None = None
    after: str = ""  # and for once that is ready
    awake_cpu: int | None = None  # the shared CPU that it sleeps on, which must not halt meanwhile


@dataclass(frozen=True)
class Layout:
    switch: SwitchPlan
    bridge: Bridge
    vnfs: Sequence[VnfPlan]
    running: Running  # once it is built
    receive_cpu: int | None = None  # for the frames on a local lab's cables, where the kernel forwards them
    single_queued: Sequence[str] = ()  # the cards that AF_XDP reads


class OnOwnSwitch(Runtime):
    tasks = "own_switch.yml"
    needs = frozenset({"compiler", "dpdk", "netfilter", "router", "switch"})

    @abc.abstractmethod
    def plan_vnf(self, host: Host, at: Position) -> VnfPlan: ...

    @abc.abstractmethod
    def local_hugepages_mb(self, function: Function, own: Addressing, knobs: Knobs) -> int: ...

    def foreign_switches(self, host: Host) -> set[str]:
        return ovs.other_switches(host)

    def plan(self, host: Host, site: Site, profile: Profile, topology: Topology) -> Layout:
        knobs, count = site.possible(profile.knobs), topology.routers
        placement = site.machine.placement(knobs)
        vnfs = [
            self.plan_vnf(host, Position(site, knobs, placement, function, own, index, count))
            for index, (function, own) in enumerate(topology.placed)
        ]
        bridge = _plan_bridge(site, knobs, placement, topology, vnfs)
        sources = [
            CounterSource(function=function.kind, implementation=knobs.router, script=vnf.read_counters)
            for (function, _), vnf in zip(topology.placed, vnfs, strict=True)
        ]
        running = Running(
            profile=profile.name,
            topology=topology.name,
            endpoints=topology.endpoints(addresses.FIRST_VLANS if topology.tenants > 1 else {}),
            tenants=topology.tenants,
            functions=topology.functions,
            vnfs=tuple(RunningVnf(name=vnf.name, counters=it) for vnf, it in zip(vnfs, sources, strict=True)),
            switch=RunningSwitch(
                run_dir=str(host.state_dir / "switch"),
                bridges=(ovs.BRIDGE,),
                ports={port.name: port.name for port in bridge.ports},
            ),
            edge_ports={"lan": bridge.ports[0].name, "wan": bridge.ports[-1].name},
            daemons=(ovs.DATABASE_DAEMON, ovs.SWITCH_DAEMON, *(vnf.name for vnf in vnfs if vnf.daemon)),
        )
        steered = site.namespace and knobs.datapath == "kernel"
        cards = [it.name for it in site.machine.cabled if it.name and knobs.datapath == "afxdp"]
        switch = plan_switch(site, knobs, placement)
        return Layout(switch, bridge, vnfs, running, placement.pmds[0] if steered else None, cards)

    def deploy(
        self, host: Host, site: Site, profile: Profile, topology: Topology, dry_run: bool
    ) -> tuple[Running, bool]:
        """Returns the chain, and whether anything had to be changed. A server reserves its hugepages as it boots."""
        knobs, machine = profile.knobs, site.machine
        megabytes = sum(self.local_hugepages_mb(function, own, knobs) for function, own in topology.placed)
        megabytes += LOCAL_SWITCH_MB * (knobs.datapath == "dpdk")
        pages = hugepages.shortfall_pages(host, megabytes) if knobs.hugepages and machine.local else 0
        refusal = None
        if not dry_run:
            if knobs.hugepages and (cpu_plan := machine.plan_for(knobs)):
                hugepages.require_reserve(host, cpu_plan.hugepages_mb)
            pool = hugepages.pool_path(machine.placement(knobs).numa_node)
            hugepages.note_refusal(host, refusal := hugepages.borrow(host, pool, pages) if pages else None)
        layout = self.plan(host, site.model_copy(update={"no_hugepages_because": refusal}), profile, topology)
        changes = [
            pages and not refusal,
            parts.ensure(host, "switch", layout.switch, lambda: start_switch(host, "switch", layout.switch), dry_run),
            parts.ensure(host, "chain", [layout.vnfs, layout.bridge], lambda: _start_chain(host, layout), dry_run),
        ]
        return layout.running, any(changes)


def _start_chain(host: Host, layout: Layout) -> None:
    vnfs = layout.vnfs
    links = [link for vnf in vnfs for link in vnf.links]
    namespaces.create_all(host, "chain", [vnf.namespace for vnf in vnfs if vnf.namespace], links)
    for tap in (tap for vnf in vnfs for tap in vnf.taps):
        namespaces.create_tap(host, "chain", tap)
    for path, text in (file for vnf in vnfs for file in vnf.files.items()):
        host.write(PurePosixPath(path), text)
    for vnf in (vnf for vnf in vnfs if vnf.before):
        host.output(vnf.before, f"configure {vnf.name}")
    if awake := [vnf.awake_cpu for vnf in vnfs if vnf.awake_cpu is not None]:
        cpu_idle.keep_awake(host, "chain", awake)
    started, by_name = [vnf.daemon for vnf in vnfs if vnf.daemon], {port.name: port for port in layout.bridge.ports}
    for daemon in started:
        daemons.start(host, "chain", daemon)
    ports.use_one_queue(host, layout.single_queued)
    ovs.create_bridge(host, layout.bridge)
    if layout.receive_cpu is not None:
        for side in SIDES:
            namespaces.steer(host, "chain", LinkEnd(namespace=layout.bridge.namespace, name=side), layout.receive_cpu)
    # A VNF makes its second socket once the switch is on its first.
    for side, vnf in itertools.product(SIDES, (vnf for vnf in vnfs if vnf.vhost_user)):
        ovs.connect(host, by_name[port_name(vnf.name, side)], vnf.name)
    daemons.await_all(host, "chain", started)
    for vnf in (vnf for vnf in vnfs if vnf.after):
        host.output(vnf.after, f"finish setting up {vnf.name}")


def _plan_bridge(site: Site, knobs: Knobs, placement: Placement, topology: Topology, vnfs: Sequence[VnfPlan]) -> Bridge:
    """One VLAN for each segment on a single bridge, as Neutron's integration bridge has it."""
    planner, length = PortPlanner(site, knobs, placement), len(topology.functions)
    lan, wan = (
        planner.edge(side, first).model_copy(
            update={"trunks": tuple(range(first, first + topology.tenants)) if topology.tenants > 1 else ()}
        )
        for side, first in addresses.FIRST_VLANS.items()
    )
    inner = [
        planner.inner(
            port_name(vnf.name, interface.side),
            addresses.vlan(vnf.tenant, interface.segment, length),
            placement.router_cpu(index),
            socket_path(vnf.name, interface.side) if vnf.vhost_user else None,
        )
        for index, vnf in enumerate(vnfs)
        for interface in vnf.interfaces
    ]
    return Bridge(
        datapath_type="system" if knobs.datapath == "kernel" else "netdev",
        namespace=site.namespace,
        ports=(lan, *inner, wan),
        free_pmds_to=site.machine.facts.allowed_cpus if knobs.has_pmds and not knobs.pinning else (),
    )
