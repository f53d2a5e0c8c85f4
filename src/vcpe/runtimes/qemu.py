"""Network functions as QEMU guests: the command line, the config drive and pinning."""

from vcpe.addresses import Addressing, Interface, port_name
from vcpe.cpus.plan import SERVER_VNF_MB
from vcpe.host import daemons, hugepages
from vcpe.host.daemons import Daemon
from vcpe.host.namespaces import LinkEnd
from vcpe.host.shell import Host, words
from vcpe.node.site import CHAIN_DIR, socket_path
from vcpe.runtimes.guests import LOCAL_GUEST_MB, RING_SLOTS, VCPUS, Agent, query_script, user_data
from vcpe.runtimes.own_switch import OnOwnSwitch, Position, VnfPlan
from vcpe.spec.functions import Function
from vcpe.spec.profiles import Knobs

READY_LINE = "vcpe: the router forwards"
_MAKE_DRIVE = "mkfifo agent.in agent.out\ngenisoimage -quiet -rock -volid config-2 -o config.iso drive"


class Qemu(OnOwnSwitch):
    has_guests = True
    needs = OnOwnSwitch.needs | {"images", "guests"}

    def local_hugepages_mb(self, function: Function, own: Addressing, knobs: Knobs) -> int:
        return LOCAL_GUEST_MB

    def plan_vnf(self, host: Host, at: Position) -> VnfPlan:
        own, machine, vhost_user = at.addressing, at.site.machine, at.knobs.datapath == "dpdk"
        folder, taps = CHAIN_DIR / own.name, [port_name(own.name, it.side) for it in own.interfaces if not vhost_user]
        return VnfPlan(
            **dict(own),
            vhost_user=vhost_user,
            taps=tuple(LinkEnd(namespace=at.site.namespace, name=name) for name in taps),
            # The config drive is laid out as Nova's.
            files={f"{folder}/drive/openstack/latest/user_data": user_data(at.function, own, at.knobs.router)},
            before=f"cd {words(folder)}\n{_MAKE_DRIVE}",
            daemon=Daemon(
                name=own.name,
                argv=tuple(_command_line(at)),
                namespace=at.site.namespace,
                service=machine.uses_services,
                cpus=at.placement.housekeeping if at.knobs.pinning else (),
                ready=("grep", "-qF", READY_LINE, str(daemons.log_path(host.state_dir, own.name))),
                # With a thread for each vCPU, QEMU's emulator now and then hangs a guest as it boots.
                restart_after_s=None if machine.facts.kvm else 60 * max(2, at.count),
            ),
            after=_pin_script(host, own.name, at.placement.vcpu_cpus(at.index)) if at.knobs.pinning else "",
            read_counters=query_script(own.name, Agent.in_folder(folder), "counters"),
        )


def _memory(at: Position, megabytes: int) -> str:
    """The switch must see a vhost-user guest's memory. Any other gets QEMU's usual kind, with its large pages."""
    knobs, facts = at.knobs, at.site.machine.facts
    shared = knobs.hugepages or knobs.datapath == "dpdk"
    options = ["memory-backend-memfd,share=on" if shared else "memory-backend-ram", f"id=ram,size={megabytes}M"]
    if knobs.hugepages:
        page_mb = hugepages.PAGE_MB if at.site.machine.local else hugepages.boot_page_mb(facts)
        options.append(f"hugetlb=on,hugetlbsize={page_mb}M,prealloc=on")
    numa_node = next(cpu.node for cpu in facts.cpus if cpu.id == at.placement.router_cpu(at.index))
    if knobs.pinning and len(facts.memory_mb) > 1 and numa_node is not None:
        options.append(f"host-nodes={numa_node},policy=bind")
    return ",".join(options)


def _nic(at: Position, index: int, interface: Interface) -> list[str]:
    facts, name = at.site.machine.facts, at.addressing.name
    device = f"virtio-net-pci,netdev=net{index},mac={interface.mac},romfile=,rx_queue_size={RING_SLOTS}"
    if at.knobs.datapath != "dpdk":
        tap, vhost = port_name(name, interface.side), "on" if facts.vhost_net and facts.kvm else "off"
        return ["-netdev", f"tap,id=net{index},ifname={tap},script=no,downscript=no,vhost={vhost}", "-device", device]
    # QEMU takes a longer send ring for vhost-user alone.
    device += f",tx_queue_size={RING_SLOTS}"
    return [
        *("-chardev", f"socket,id=socket{index},path={socket_path(name, interface.side)},server=on"),
        *("-netdev", f"vhost-user,id=net{index},chardev=socket{index}"),
        # An emulating QEMU 7.2 crashes when a vhost-user NIC with MSI-X starts.
        *("-device", device if facts.kvm else f"{device},vectors=0"),
    ]


def _command_line(at: Position) -> list[str]:
    machine, name = at.site.machine, at.addressing.name
    megabytes = LOCAL_GUEST_MB if machine.local else SERVER_VNF_MB
    # It may then idle and spin on them without leaving to the host.
    owns_cores = machine.facts.kvm and at.knobs.pinning and at.knobs.isolation and not machine.local
    return [
        *("qemu-system-x86_64", "-name", f"{name},debug-threads=on", "-sandbox", "on"),
        *("-nodefaults", "-no-user-config", "-display", "none", "-no-reboot"),
        *(("-accel", "kvm", "-cpu", "host") if machine.facts.kvm else ("-accel", "tcg,thread=multi", "-cpu", "max")),
        *("-overcommit", "cpu-pm=on") * owns_cores,
        *("-machine", "pc,memory-backend=ram", "-smp", str(VCPUS), "-m", str(megabytes)),
        *("-object", _memory(at, megabytes)),
        *("-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console"),
        *("-chardev", f"pipe,id=agent,path={CHAIN_DIR / name}/agent", "-serial", "chardev:agent"),
        *("-drive", f"file={at.site.router_images[at.knobs.router]},format=raw,if=virtio,readonly=on"),
        *("-drive", f"file={CHAIN_DIR / name}/config.iso,format=raw,if=virtio,readonly=on"),
        *(word for index, interface in enumerate(at.addressing.interfaces) for word in _nic(at, index, interface)),
    ]


def _pin_script(host: Host, name: str, cpus: tuple[int, ...]) -> str:
    cases = "".join(f'"CPU {vcpu}/"*) cpu={cpu};; ' for vcpu, cpu in enumerate(cpus))
    return (
        f"for task in /proc/{daemons.pid_text(host, name)}/task/*; do\n"
        '  read -r name <"$task/comm" || continue\n'
        f'  case "$name" in {cases}*) continue;; esac\n'
        '  taskset --pid --cpu-list "$cpu" "${task##*/}"\n'
        "done"
    )
