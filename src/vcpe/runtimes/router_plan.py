"""One router of a chain, in a namespace or in a guest."""

from typing import Literal

from vcpe import addresses
from vcpe.addresses import port_name
from vcpe.cpus import plan as cpu_plan
from vcpe.host import daemons, hugepages
from vcpe.host.daemons import Daemon
from vcpe.host.namespaces import LinkEnd
from vcpe.host.shell import STATE_DIR
from vcpe.node.placement import Placement
from vcpe.node.site import CHAIN_DIR, DPDK_PROCESS_MB, EAL_HUGEPAGES, EAL_NO_HUGEPAGES, EAL_OPTIONS, Site, socket_path
from vcpe.runtimes.qemu import guests
from vcpe.runtimes.qemu.guests import Guest, GuestNic
from vcpe.spec.profiles import Knobs

LOCAL_GUEST_MB = 512


class VnfPlan(addresses.Addressing):
    kind: Literal["linux", "dpdk"]
    vhost_user: bool
    namespace: str | None = None
    links: tuple[tuple[LinkEnd, LinkEnd], ...] = ()
    taps: tuple[LinkEnd, ...] = ()
    daemon: Daemon | None = None
    guest: Guest | None = None
    config: str | None = None  # the paths of a DPDK process's two files
    counters: str | None = None
    awake_cpu: int | None = None  # the shared CPU that it sleeps on, which must not halt meanwhile


def plan_router(
    node: Site, knobs: Knobs, placement: Placement, router: addresses.Addressing, index: int, count: int
) -> VnfPlan:
    if node.machine.vars.runtime == "qemu":
        return _in_guest(node, knobs, placement, router, index)
    namespace = f"vcpe-{router.name}"
    vhost_user = knobs.router == "dpdk" and knobs.datapath == "dpdk"
    links = tuple(
        (
            LinkEnd(namespace=node.namespace, name=port_name(router.name, interface.side)),
            LinkEnd(namespace=namespace, name=interface.side, mac=interface.mac),
        )
        for interface in ([] if vhost_user else router.interfaces)
    )
    planned = VnfPlan(**dict(router), kind=knobs.router, vhost_user=vhost_user, namespace=namespace, links=links)
    if knobs.router == "linux":
        return planned

    cpus = (placement.router_cpu(index),) if knobs.pinning else node.machine.facts.allowed_cpus
    idle = _idle(knobs, placement, index, count, vhost_user)
    # A server has its boot parameters for this.
    stays_awake = node.machine.local and knobs.polling_idle and knobs.pinning and idle != "spin"
    config, counters = (str(CHAIN_DIR / f"{router.name}.{suffix}") for suffix in ("conf", "json"))
    argv = [
        node.router_program,
        f"--lcores=0@({','.join(map(str, cpus))})",
        *("--no-pci", *EAL_OPTIONS),
        *(EAL_HUGEPAGES if knobs.hugepages else EAL_NO_HUGEPAGES),
        *("-m", str(DPDK_PROCESS_MB)),
        *(_device(router.name, interface, vhost_user) for interface in router.interfaces),
        "--",
        f"--config={config}",
        f"--counters={counters}",
        f"--idle={idle}",
    ]
    daemon = Daemon(
        name=router.name,
        argv=tuple(argv),
        namespace=namespace,
        service=node.machine.uses_services,
        environment={"RUNTIME_DIRECTORY": str(CHAIN_DIR)},
        ready=("test", "-e", counters),
    )
    files = {"config": config, "counters": counters}
    return planned.model_copy(update={"daemon": daemon, "awake_cpu": cpus[0] if stays_awake else None, **files})


def _idle(knobs: Knobs, placement: Placement, index: int, count: int, vhost_user: bool) -> str:
    """One router finds a frame soonest by napping. Several would fill their core with timers, so they block."""
    if not knobs.pinning:
        return "nap"
    if placement.has_own_core(index, count):
        return "spin"
    # DPDK's AF_PACKET driver has no interrupts.
    return "block" if vhost_user and placement.routers_beside(index, count) else "nap"


def _device(router: str, interface: addresses.Interface, vhost_user: bool) -> str:
    if not vhost_user:
        return f"--vdev=net_af_packet_{interface.side},iface={interface.side}"
    socket = socket_path(router, interface.side)
    return f"--vdev=net_virtio_user_{interface.side},path={socket},server=1,mac={interface.mac},queue_size=1024"


def _in_guest(node: Site, knobs: Knobs, placement: Placement, router: addresses.Addressing, index: int) -> VnfPlan:
    facts, local = node.machine.facts, node.machine.local
    vhost_user = knobs.datapath == "dpdk"
    numa_node = next(cpu.node for cpu in facts.cpus if cpu.id == placement.router_cpu(index))
    page_mb = hugepages.PAGE_MB if local else hugepages.boot_page_mb(facts)
    guest = Guest(
        name=router.name,
        folder=str(CHAIN_DIR / router.name),
        image=node.router_images[knobs.router],
        nics=tuple(
            GuestNic(mac=interface.mac, socket=socket_path(router.name, interface.side))
            if vhost_user
            else GuestNic(mac=interface.mac, tap=port_name(router.name, interface.side))
            for interface in router.interfaces
        ),
        memory_mb=LOCAL_GUEST_MB if local else cpu_plan.SERVER_VNF_MB,
        hugepage_mb=page_mb if knobs.hugepages else None,
        numa_node=numa_node if knobs.pinning and len(facts.memory_mb) > 1 else None,
        kvm=facts.kvm,
        vhost_net=facts.vhost_net,
        vcpu_cpus=placement.vcpu_cpus(index) if knobs.pinning else (),
    )
    daemon = Daemon(
        name=router.name,
        argv=tuple(guests.command_line(guest)),
        namespace=node.namespace,
        service=node.machine.uses_services,
        cpus=placement.housekeeping if knobs.pinning else (),
        ready=("grep", "-qF", guests.READY_LINE, str(daemons.log_path(STATE_DIR, router.name))),
        # With a thread for each vCPU, QEMU's emulator now and then hangs a guest as it boots.
        restart_after_s=None if facts.kvm else 120,
    )
    taps = tuple(LinkEnd(namespace=node.namespace, name=nic.tap) for nic in guest.nics if nic.tap)
    return VnfPlan(**dict(router), kind=knobs.router, vhost_user=vhost_user, taps=taps, daemon=daemon, guest=guest)
