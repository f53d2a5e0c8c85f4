"""A node's servers as its libvirt tells of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from vcpe.cpus.lists import parse_cpu_list
from vcpe.host.shell import Host, words
from vcpe.records.audit import ServerView
from vcpe.runtimes.guests import Agent


@dataclass(frozen=True)
class Domain:
    pid: int
    vcpu_cpus: dict[int, tuple[int, ...]]
    emulator_cpus: tuple[int, ...]
    hugepages: bool
    console: Agent | None


def read_domains(host: Host, servers: Sequence[ServerView]) -> dict[str, Domain]:
    """By router, for those that run here."""
    scripts = {
        server.name: f"{words('cat', f'/run/libvirt/qemu/{server.domain}.pid')} 2>/dev/null && "
        f"{words('virsh', '--readonly', '--connect=qemu:///system', 'dumpxml', server.domain)} 2>/dev/null || true"
        for server in servers
        if server.domain
    }
    found = host.sections(scripts, "ask libvirt about the servers") if scripts else {}
    matches = {name: re.fullmatch(r"(\d+)\s*(<.*)", text, re.DOTALL) for name, text in found.items()}
    return {name: parse_domain(int(match[1]), match[2]) for name, match in matches.items() if match}


def parse_domain(pid: int, xml: str) -> Domain:
    root = ElementTree.fromstring(xml)
    emulator, terminal = root.find("cputune/emulatorpin"), root.find("devices/serial[@type='pty']/source")
    return Domain(
        pid=pid,
        vcpu_cpus={int(pin.attrib["vcpu"]): parse_cpu_list(pin.attrib["cpuset"]) for pin in root.iter("vcpupin")},
        emulator_cpus=() if emulator is None else parse_cpu_list(emulator.attrib["cpuset"]),
        hugepages=root.find("memoryBacking/hugepages") is not None,
        console=None if terminal is None else Agent(inlet=terminal.attrib["path"], outlet=terminal.attrib["path"]),
    )
