"""Routers as QEMU guests: the command line, the config drive, pinning, and asking the guest's agent."""

import secrets
from pathlib import PurePosixPath

from vcpe.host import daemons
from vcpe.host.shell import Host, words
from vcpe.model import Model

VCPUS = 2
POLLING_VCPU = 1  # as vnf_images/guest/init has it
READY_LINE = "vcpe: the router forwards"


class GuestNic(Model):
    mac: str
    tap: str | None = None
    socket: str | None = None


class Agent(Model):
    """The host's end of the serial line that a guest answers on."""

    inlet: str
    outlet: str

    @classmethod
    def in_folder(cls, folder: PurePosixPath | str) -> "Agent":
        return cls(inlet=f"{folder}/agent.in", outlet=f"{folder}/agent.out")


class Guest(Model):
    name: str
    folder: str
    image: str
    nics: tuple[GuestNic, ...]
    memory_mb: int
    hugepage_mb: int | None
    numa_node: int | None  # None to let the kernel choose
    kvm: bool
    vhost_net: bool
    vcpu_cpus: tuple[int, ...]  # a host CPU for each vCPU; empty for no pinning


def _memory(guest: Guest) -> str:
    """The switch must see a vhost-user guest's memory. Any other gets QEMU's usual kind, with its large pages."""
    shared = guest.hugepage_mb or any(nic.socket for nic in guest.nics)
    options = ["memory-backend-memfd,share=on" if shared else "memory-backend-ram", f"id=ram,size={guest.memory_mb}M"]
    if guest.hugepage_mb:
        options.append(f"hugetlb=on,hugetlbsize={guest.hugepage_mb}M,prealloc=on")
    if guest.numa_node is not None:
        options.append(f"host-nodes={guest.numa_node},policy=bind")
    return ",".join(options)


def _nic(guest: Guest, index: int, nic: GuestNic) -> list[str]:
    device = f"virtio-net-pci,netdev=net{index},mac={nic.mac},romfile="
    if nic.tap:
        vhost = "on" if guest.vhost_net and guest.kvm else "off"
        return [
            "-netdev",
            f"tap,id=net{index},ifname={nic.tap},script=no,downscript=no,vhost={vhost}",
            "-device",
            device,
        ]
    return [
        *("-chardev", f"socket,id=socket{index},path={nic.socket},server=on"),
        *("-netdev", f"vhost-user,id=net{index},chardev=socket{index}"),
        # An emulating QEMU 7.2 crashes when a vhost-user NIC with MSI-X starts.
        *("-device", device if guest.kvm else f"{device},vectors=0"),
    ]


def command_line(guest: Guest) -> list[str]:
    return [
        *("qemu-system-x86_64", "-name", f"{guest.name},debug-threads=on", "-sandbox", "on"),
        *("-nodefaults", "-no-user-config", "-display", "none", "-no-reboot"),
        *(("-accel", "kvm", "-cpu", "host") if guest.kvm else ("-accel", "tcg,thread=multi", "-cpu", "max")),
        *("-machine", "pc,memory-backend=ram", "-smp", str(VCPUS), "-m", str(guest.memory_mb)),
        *("-object", _memory(guest)),
        *("-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console"),
        *("-chardev", f"pipe,id=agent,path={guest.folder}/agent", "-serial", "chardev:agent"),
        *("-drive", f"file={guest.image},format=raw,if=virtio,readonly=on"),
        *("-drive", f"file={guest.folder}/config.iso,format=raw,if=virtio,readonly=on"),
        *(word for index, nic in enumerate(guest.nics) for word in _nic(guest, index, nic)),
    ]


def prepare(host: Host, guest: Guest, user_data: str) -> None:
    """The config drive is laid out as Nova's."""
    folder = PurePosixPath(guest.folder)
    host.write(folder / "drive/openstack/latest/user_data", user_data)
    host.output(
        f"cd {words(folder)}\nmkfifo agent.in agent.out\ngenisoimage -quiet -rock -volid config-2 -o config.iso drive",
        f"make the config drive of {guest.name}",
    )


def pin(host: Host, guest: Guest) -> None:
    cases = "".join(f'"CPU {vcpu}/"*) cpu={cpu};; ' for vcpu, cpu in enumerate(guest.vcpu_cpus))
    host.output(
        f"for task in /proc/{daemons.pid_text(host, guest.name)}/task/*; do\n"
        '  read -r name <"$task/comm" || continue\n'
        f'  case "$name" in {cases}*) continue;; esac\n'
        '  taskset --pid --cpu-list "$cpu" "${task##*/}"\n'
        "done",
        f"pin the vCPUs of {guest.name}",
    )


def query_script(name: str, agent: Agent, question: str) -> str:
    """The tag tells this answer from the rest of one that nobody waited for."""
    tag = secrets.token_hex(4)
    return (
        f"{{ echo {tag} {words(question)} >&3; timeout 40 sed -n '/^{tag} end/q; /^{tag} begin/,$ {{/^{tag} /!p}}'; }}"
        f" 3<>{words(agent.inlet)} <>{words(agent.outlet)}"
        f" || {{ echo '{name} does not answer.' >&2; exit 1; }}"
    )
