"""A node's servers as its libvirt tells of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from vcpe.cpus.lists import parse_cpu_list
from vcpe.host.shell import Host, words
from vcpe.records.audit import ServerView
from vcpe.runtimes.guests import Agent

_RECORDS = "/run/libvirt/qemu"


@dataclass(frozen=True)
class Domain:
    pid: int
    vcpu_cpus: dict[int, tuple[int, ...]]
    emulator_cpus: tuple[int, ...]
    hugepages: bool
    console: Agent | None


def read_domains(host: Host, servers: Sequence[ServerView]) -> dict[str, Domain] | None:
    """By router, for those that run here. None where that cannot be told.

    From libvirt's own record of each, because a libvirt in a container leaves the host no virsh.
    """
    if not all(server.domain for server in servers):
        return None
    scripts = {it.name: f"{words('cat', f'{_RECORDS}/{it.domain}.xml')} 2>/dev/null || true" for it in servers}
    found = host.sections({_RECORDS: f"[ ! -r {_RECORDS} ] || echo yes", **scripts}, "read libvirt's state")
    return {name: parse_domain(xml) for name, xml in found.items() if xml} if found.pop(_RECORDS) else None


def parse_domain(xml: str) -> Domain:
    status = ElementTree.fromstring(xml)
    (root,) = status.findall("domain")
    emulator, terminal = root.find("cputune/emulatorpin"), root.find("devices/serial[@type='pty']/source")
    return Domain(
        pid=int(status.attrib["pid"]),
        vcpu_cpus={int(pin.attrib["vcpu"]): parse_cpu_list(pin.attrib["cpuset"]) for pin in root.iter("vcpupin")},
        emulator_cpus=() if emulator is None else parse_cpu_list(emulator.attrib["cpuset"]),
        hugepages=root.find("memoryBacking/hugepages") is not None,
        console=None if terminal is None else Agent(inlet=terminal.attrib["path"], outlet=terminal.attrib["path"]),
    )
