"""Finding a host's switch and routers, and reading them. The ledger only tells which processes are ours."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from vcpe.audit import system
from vcpe.audit.intent import Intent
from vcpe.audit.switch import Switch, observe_switch
from vcpe.audit.system import System, Task, parse_system
from vcpe.host import daemons, ledger, ovs
from vcpe.host.nics import Nic
from vcpe.host.shell import Host
from vcpe.node.site import CHAIN_DIR
from vcpe.records.audit import ServerView
from vcpe.records.facts import Facts
from vcpe.runtimes import guests
from vcpe.runtimes.openstack.domains import Domain, read_domains
from vcpe.vnfs.base import IMPLEMENTATIONS

_UNREAD = System({}, (), ())

# What a snapshot that others took may not have. Without "threads" it has only each process's main one.
Lack = Literal[
    "tasks", "threads", "vcpus", "mappings", "switch", "pmds", "sockets", "cpu_settings", "iommu", "periodic_work"
]


@dataclass(frozen=True)
class SeenVnf:
    name: str
    kind: str | None  # None inside a guest that is not ours
    index: int | None = None  # in our chain
    pid: int | None = None  # None where the host's kernel routes
    vcpus: tuple[Task, ...] = ()
    guest: System | None = None
    domain: Domain | None = None


@dataclass(frozen=True)
class Observation:
    facts: Facts
    system: System = _UNREAD
    switch: Switch | None = None
    routers: tuple[SeenVnf, ...] = ()
    qemu_version: str | None = None
    ports: Mapping[str, Nic | None] = field(default_factory=dict)  # the cabled ones; None for one that is not there
    servers: tuple[ServerView, ...] = ()  # the cloud's view of a node that is in one
    sees_libvirt: bool = True
    no_hugepages_because: str | None = None
    platform: dict[str, str] = field(default_factory=dict)
    lacks: frozenset[Lack] = frozenset()


def observe_host(host: Host, known: Observation) -> Observation:
    return replace(known, system=parse_system(host.output(system.SCRIPT, "read the kernel's state", 180)))


def observe_node(host: Host, known: Observation, intent: Intent) -> Observation:
    """Where no lab of ours runs, any switch and any guests are read, unless they may be this machine's user's."""
    made = [entry for entry in ledger.entries(host) if entry.part in ("switch", "chain")]
    names = [entry.name for entry in made if entry.kind == "daemon"]
    daemons.require_alive(host, names)
    scripts = {name: f"echo {daemons.pid_text(host, name)}" for name in names}
    maps = "".join(f"\ngrep -sHm 1 librte_eal /proc/{daemons.pid_text(host, name)}/maps || true" for name in names)
    found = host.sections({**scripts, "switches": ovs.LIST_SWITCHES, "system": system.SCRIPT + maps}, "read the node")
    seen, pids = parse_system(found["system"]), {name: int(found[name]) for name in names}

    if ovs.SWITCH_DAEMON in pids:
        numbers = {int(match[1]) for entry in made if (match := re.fullmatch(r"(?:vcpe-)?r(\d+)", entry.name))}
        routers = [_our_router(host, seen, number, pids.get(f"r{number}")) for number in sorted(numbers)]
        switch = observe_switch(host, pids[ovs.SWITCH_DAEMON], ours=True)
    elif intent.profile.as_found or not intent.local:
        return _as_found(host, replace(known, system=seen), found["switches"])
    else:
        return replace(known, system=seen)
    return replace(known, system=seen, switch=switch, routers=tuple(routers), qemu_version=_qemu_version(host, routers))


def observe_as_found(host: Host, known: Observation) -> Observation:
    """Any switch and any guests, and nothing inside those."""
    found = host.sections({"switches": ovs.LIST_SWITCHES, "system": system.SCRIPT}, "read the node")
    return _as_found(host, replace(known, system=parse_system(found["system"])), found["switches"])


def _as_found(host: Host, known: Observation, switch_pids: str) -> Observation:
    found = any_guests(known.system)
    return replace(known, switch=_any_switch(host, switch_pids), routers=found, qemu_version=_qemu_version(host, found))


def is_switch(task: Task) -> bool:
    """Debian's build with DPDK has a longer name."""
    return task.name.startswith("ovs-vswitchd")


def is_qemu(task: Task) -> bool:
    """As Debian, RHEL and Proxmox name it."""
    return not task.in_kernel and (task.name.startswith("qemu-system") or task.name in ("qemu-kvm", "kvm"))


def any_guests(seen: System) -> tuple[SeenVnf, ...]:
    pids = (task.pid for task in seen.tasks if task.tid == task.pid and is_qemu(task))
    return tuple(SeenVnf(f"guest {pid}", None, pid=pid, vcpus=_vcpus(seen, pid)) for pid in pids)


def observe_cloud_node(host: Host, known: Observation, intent: Intent) -> Observation:
    """Its switch, and of its guests only those that are our routers."""
    domains = read_domains(host, known.servers)
    asked = {it.name for it in known.servers if it.router in IMPLEMENTATIONS and not intent.foreign}
    found = host.sections({"switches": ovs.LIST_SWITCHES, "system": system.SCRIPT}, "read the node")
    seen, routers = parse_system(found["system"]), []
    for name, domain in (domains or {}).items():
        inside = _ask_guest(host, name, domain.console) if name in asked and domain.console else None
        routers.append(
            SeenVnf(name, _kind(inside) if inside else None, None, domain.pid, _vcpus(seen, domain.pid), inside, domain)
        )
    switch, known = _any_switch(host, found["switches"]), replace(known, sees_libvirt=domains is not None)
    return replace(known, system=seen, switch=switch, routers=tuple(routers), qemu_version=_qemu_version(host, routers))


def _any_switch(host: Host, pids: str) -> Switch | None:
    return next((observe_switch(host, int(pid), ours=False) for pid in pids.split()), None)


def _ask_guest(host: Host, name: str, agent: guests.Agent) -> System:
    script = guests.query_script(name, agent, "state")
    return parse_system(host.output(script, f"read {name}'s state", 2 * guests.ANSWER_S))


def _kind(guest: System) -> str:
    return "dpdk" if guest.dpdk_pids() else "linux"


def _vcpus(seen: System, pid: int) -> tuple[Task, ...]:
    numbered = {int(match[1]): task for task in seen.threads(pid) if (match := re.match(r"CPU (\d+)/", task.name))}
    return tuple(task for _, task in sorted(numbered.items()))


def _our_router(host: Host, seen: System, number: int, pid: int | None) -> SeenVnf:
    name = f"r{number}"
    if pid is None:
        return SeenVnf(name, "linux", number - 1)
    if not (vcpus := _vcpus(seen, pid)):
        return SeenVnf(name, "dpdk" if pid in seen.dpdk_pids() else "another program", number - 1, pid)
    inside = _ask_guest(host, name, guests.Agent.in_folder(CHAIN_DIR / name))
    return SeenVnf(name, _kind(inside), number - 1, pid, vcpus, inside)


def _qemu_version(host: Host, routers: Sequence[SeenVnf]) -> str | None:
    pid = next((router.pid for router in routers if router.vcpus), None)
    version = re.search(r"version (\S+)", host.attempt(f"/proc/{pid}/exe --version").stdout) if pid else None
    return version[1] if version else None
