"""Network functions in namespaces: the host's own kernel, or a DPDK process."""

from vcpe.addresses import Addressing, Interface, port_name
from vcpe.host import daemons
from vcpe.host.daemons import Daemon
from vcpe.host.namespaces import LinkEnd
from vcpe.host.shell import Host, in_namespace, words
from vcpe.node.site import CHAIN_DIR, EAL_HUGEPAGES, EAL_NO_HUGEPAGES, EAL_OPTIONS, socket_path
from vcpe.runtimes.own_switch import OnOwnSwitch, Position, VnfPlan
from vcpe.spec.functions import Function
from vcpe.spec.profiles import Knobs
from vcpe.vnfs.table import VNFS


class Namespaces(OnOwnSwitch):
    has_guests = False

    def local_hugepages_mb(self, function: Function, own: Addressing, knobs: Knobs) -> int:
        return VNFS[function.kind].dpdk_mb(function, own) * (knobs.router == "dpdk")

    def plan_vnf(self, host: Host, at: Position) -> VnfPlan:
        own, namespace = at.addressing, f"vcpe-{at.addressing.name}"
        vhost_user = at.knobs.router == "dpdk" and at.knobs.datapath == "dpdk"
        links = [
            (
                LinkEnd(namespace=at.site.namespace, name=port_name(own.name, interface.side)),
                LinkEnd(namespace=namespace, name=interface.side, mac=interface.mac),
            )
            for interface in ([] if vhost_user else own.interfaces)
        ]
        wired = dict(own) | {"vhost_user": vhost_user, "namespace": namespace, "links": links}
        if at.knobs.router == "dpdk":
            return VnfPlan(**wired | _process(host, at, namespace, vhost_user))
        vnf, shell = VNFS[at.function.kind], (*in_namespace(namespace), "sh", "-e")
        setup = str(CHAIN_DIR / f"{own.name}.sh")
        return VnfPlan(
            **wired,
            files={setup: f"{vnf.script(at.function, own)}\n"},
            before=words(*shell, setup),
            read_counters=words(*shell, "-c", vnf.linux_counters),
        )


def _process(host: Host, at: Position, namespace: str, vhost_user: bool) -> dict[str, object]:
    knobs, machine, name, vnf = at.knobs, at.site.machine, at.addressing.name, VNFS[at.function.kind]
    cpus = (at.placement.router_cpu(at.index),) if knobs.pinning else machine.facts.allowed_cpus
    idle = _idle(at, vhost_user)
    # A server has its boot parameters for this.
    stays_awake = machine.local and knobs.polling_idle and knobs.pinning and idle != "spin"
    config, counters = (str(CHAIN_DIR / f"{name}.{suffix}") for suffix in ("conf", "json"))
    argv = [
        at.site.router_program,
        f"--lcores=0@({','.join(map(str, cpus))})",
        *("--no-pci", *EAL_OPTIONS),
        *(EAL_HUGEPAGES if knobs.hugepages else EAL_NO_HUGEPAGES),
        *("-m", str(vnf.dpdk_mb(at.function, at.addressing))),
        *(_device(name, interface, vhost_user) for interface in at.addressing.interfaces),
        *("--", f"--config={config}", f"--counters={counters}", f"--idle={idle}"),
    ]
    return {
        "daemon": Daemon(
            name=name,
            argv=tuple(argv),
            namespace=namespace,
            service=machine.uses_services,
            environment={"RUNTIME_DIRECTORY": str(CHAIN_DIR)},
            ready=("test", "-e", counters),
        ),
        "files": {config: vnf.config(at.function, at.addressing)},
        "awake_cpu": cpus[0] if stays_awake else None,
        "read_counters": _ask_process(host, name, words(counters)),
    }


def _ask_process(host: Host, name: str, file: str) -> str:
    return (
        f"rm -f {file}\n"
        f"{daemons.alive_test(host, name)} || {{ echo '{name} is no longer running.' >&2; exit 1; }}\n"
        f"kill -s USR1 {daemons.pid_text(host, name)}\n"
        f"for _ in $(seq 500); do [ ! -e {file} ] || break; sleep 0.01; done\n"
        f"cat {file} 2>/dev/null || {{ echo '{name} does not answer.' >&2; exit 1; }}"
    )


def _idle(at: Position, vhost_user: bool) -> str:
    """One router finds a frame soonest by napping. Several would fill their core with timers, so they block."""
    if not at.knobs.pinning:
        return "nap"
    if at.placement.has_own_core(at.index, at.count):
        return "spin"
    # DPDK's AF_PACKET driver has no interrupts.
    if not vhost_user:
        return "nap"
    return "block" if at.placement.routers_beside(at.index, at.count) else "doze"


def _device(vnf: str, interface: Interface, vhost_user: bool) -> str:
    if not vhost_user:
        return f"--vdev=net_af_packet_{interface.side},iface={interface.side}"
    socket = socket_path(vnf, interface.side)
    return f"--vdev=net_virtio_user_{interface.side},path={socket},server=1,mac={interface.mac},queue_size=1024"
