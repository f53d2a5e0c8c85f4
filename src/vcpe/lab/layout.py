"""What a node must run for one profile and topology. Roles build it; the audit checks it."""

from typing import Literal

from vcpe.campaign.profiles import Knobs, Profile
from vcpe.campaign.topology import Topology
from vcpe.lab import chain
from vcpe.lab.chain import Side
from vcpe.lab.daemons import Daemon
from vcpe.lab.facts import Facts
from vcpe.lab.host import STATE_DIR
from vcpe.lab.namespaces import LinkEnd
from vcpe.lab.ovs import Bridge, SwitchPort
from vcpe.lab.placement import Placement, place
from vcpe.model import Model

SWITCH_MB = 256
# The switch asks for 262,144 buffers, which then take a 4 KB page each. Given less, it may fail outright.
SWITCH_MB_WITHOUT_HUGEPAGES = 1152
ROUTER_MB = 128  # half of it is rte_lpm's first table

_CHAIN_DIR = STATE_DIR / "chain"
# No PCI scan, so that no NIC of the machine is touched, and no files outside the state folder.
_EAL_OPTIONS = ("--no-pci", "--no-telemetry", "--iova-mode=va")
# The memory is shared with the switch by file descriptor, so no hugetlbfs is mounted.
_EAL_HUGEPAGES = ("--in-memory", "--single-file-segments")
_EAL_NO_HUGEPAGES = ("--no-huge", "--legacy-mem", "--no-shconf")


class Node(Model):
    """What the inventory and the host say about a compute node."""

    facts: Facts
    namespace: str
    ports: dict[Side, str]  # the interfaces that are cabled to the tester
    router_program: str
    no_hugepages_because: str | None = None


class Switch(Model):
    datapath: Literal["kernel", "userspace", "dpdk"]
    namespace: str
    cpus: tuple[int, ...]  # for all threads but the pollers; empty for no pinning
    worker_cpu: int | None  # of the thread that moves frames, if it is to be pinned
    other_config: dict[str, str] = {}


class Router(chain.Router):
    kind: Literal["linux", "dpdk"]
    namespace: str
    links: tuple[tuple[LinkEnd, LinkEnd], ...]
    cpu: int | None = None
    daemon: Daemon | None = None
    config: str | None = None  # the paths of a DPDK router's two files
    counters: str | None = None


class Layout(Model):
    profile: Profile
    topology: Topology
    switch: Switch
    bridge: Bridge
    routers: tuple[Router, ...]
    edge_ports: dict[Side, str]
    endpoints: tuple[chain.Endpoint, ...]
    no_hugepages_because: str | None


def port_name(router: str, side: Side) -> str:
    return f"{router}-{side}"


def hugepage_megabytes(knobs: Knobs, router_count: int) -> int:
    wanted = SWITCH_MB * (knobs.datapath == "dpdk") + ROUTER_MB * router_count * (knobs.router == "dpdk")
    return wanted * knobs.hugepages


def plan_layout(node: Node, profile: Profile, topology: Topology) -> Layout:
    knobs = profile.knobs
    if node.no_hugepages_because:
        knobs = knobs.model_copy(update={"hugepages": False})
    if knobs.datapath == "kernel" and not node.facts.kernel_datapath:
        knobs = knobs.model_copy(update={"datapath": "userspace"})
    placement = place(node.facts.cpus)
    routers = [
        _router(node, knobs, placement, router, index, topology.routers)
        for index, router in enumerate(chain.routers(topology.routers))
    ]
    return Layout(
        profile=profile,
        topology=topology,
        switch=_switch(node, knobs, placement),
        bridge=_bridge(node, knobs, routers),
        routers=tuple(routers),
        edge_ports=node.ports,
        endpoints=chain.endpoints(topology.routers),
        no_hugepages_because=node.no_hugepages_because,
    )


def _switch(node: Node, knobs: Knobs, placement: Placement) -> Switch:
    worker_cpu = placement.pmd if knobs.pinning else None
    if knobs.datapath != "dpdk":
        cpus = (placement.pmd,) if knobs.pinning else ()
        return Switch(datapath=knobs.datapath, namespace=node.namespace, cpus=cpus, worker_cpu=worker_cpu)
    if knobs.hugepages:
        # Without a limit the switch would also take the routers' pages, and other people's.
        limits = ",".join([str(SWITCH_MB)] * ((placement.numa_node or 0) + 1))
        memory = [*_EAL_HUGEPAGES, f"--socket-limit={limits}"]
    else:
        memory = [*_EAL_NO_HUGEPAGES, "-m", str(SWITCH_MB_WITHOUT_HUGEPAGES)]
    return Switch(
        datapath="dpdk",
        namespace=node.namespace,
        cpus=placement.housekeeping if knobs.pinning else (),
        worker_cpu=worker_cpu,
        other_config={
            "dpdk-init": "true",
            "dpdk-extra": " ".join([*_EAL_OPTIONS, *memory]),
            "pmd-cpu-mask": f"{1 << placement.pmd:#x}",
        },
    )


def _bridge(node: Node, knobs: Knobs, routers: list[Router]) -> Bridge:
    def port(name: str, segment: int, vhost: bool = False) -> SwitchPort:
        # One VLAN for each segment on a single bridge, as Neutron's integration bridge has it.
        vlan = segment + 1
        if vhost:
            options = {"vhost-server-path": str(_CHAIN_DIR / f"{name}.sock")}
            return SwitchPort(name=name, vlan=vlan, type="dpdkvhostuserclient", options=options)
        if knobs.datapath == "dpdk":
            options = {"dpdk-devargs": f"net_af_packet_{name},iface={name}"}
            return SwitchPort(name=name, vlan=vlan, type="dpdk", options=options)
        return SwitchPort(name=name, vlan=vlan)

    inner = [
        port(port_name(router.name, interface.side), interface.segment, vhost=not router.links)
        for router in routers
        for interface in router.interfaces
    ]
    unpinned = knobs.datapath == "dpdk" and not knobs.pinning
    return Bridge(
        datapath_type="system" if knobs.datapath == "kernel" else "netdev",
        ports=(port(node.ports["lan"], 0), *inner, port(node.ports["wan"], len(routers))),
        free_pmds_to=tuple(cpu.id for cpu in node.facts.cpus) if unpinned else (),
    )


def _router(node: Node, knobs: Knobs, placement: Placement, router: chain.Router, index: int, count: int) -> Router:
    namespace = f"vcpe-{router.name}"
    vhost = knobs.router == "dpdk" and knobs.datapath == "dpdk"
    links = tuple(
        (
            LinkEnd(namespace=node.namespace, name=port_name(router.name, interface.side)),
            LinkEnd(namespace=namespace, name=interface.side, mac=interface.mac),
        )
        for interface in ([] if vhost else router.interfaces)
    )
    planned = Router(**dict(router), kind=knobs.router, namespace=namespace, links=links)
    if knobs.router == "linux":
        return planned

    cpus = [placement.router_cpu(index)] if knobs.pinning else [cpu.id for cpu in node.facts.cpus]
    spins = knobs.pinning and placement.has_own_core(index, count)
    config, counters = (str(_CHAIN_DIR / f"{router.name}.{suffix}") for suffix in ("conf", "json"))
    argv = [
        node.router_program,
        f"--lcores=0@({','.join(map(str, cpus))})",
        *_EAL_OPTIONS,
        *(_EAL_HUGEPAGES if knobs.hugepages else _EAL_NO_HUGEPAGES),
        *("-m", str(ROUTER_MB)),
        *(_device(router.name, interface, vhost) for interface in router.interfaces),
        "--",
        f"--config={config}",
        f"--counters={counters}",
        *([] if spins else ["--yield"]),
    ]
    daemon = Daemon(
        name=router.name,
        argv=tuple(argv),
        namespace=namespace,
        environment={"RUNTIME_DIRECTORY": str(_CHAIN_DIR)},
        ready=("test", "-e", counters),
    )
    cpu = cpus[0] if knobs.pinning else None
    return planned.model_copy(update={"daemon": daemon, "cpu": cpu, "config": config, "counters": counters})


def _device(router: str, interface: chain.Interface, vhost: bool) -> str:
    if not vhost:
        return f"--vdev=net_af_packet_{interface.side},iface={interface.side}"
    socket = _CHAIN_DIR / f"{port_name(router, interface.side)}.sock"
    return f"--vdev=net_virtio_user_{interface.side},path={socket},server=1,mac={interface.mac},queue_size=1024"
