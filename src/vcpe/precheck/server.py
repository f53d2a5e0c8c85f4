"""Whether a server can do all that a playbook will ask of it, and how often it will reboot. It only reads."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vcpe.cpus.plan import DoesNotFit
from vcpe.errors import InputError, Obstacle, refusal_of
from vcpe.host.shell import Host
from vcpe.node.machine import Machine
from vcpe.node.switch_knobs import lacking
from vcpe.node.tuning import boot, plan
from vcpe.precheck.rack import check_rate
from vcpe.precheck.room import check_room
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.functions import Stateful
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block
from vcpe.spec.testbed import Step, node_for
from vcpe.vnfs.stateful import CONNTRACK_MAX, beyond_conntrack


class Outlook(NamedTuple):
    obstacles: list[Obstacle]
    reboots: int = 0  # if there is no obstacle to counting them
    can_fall_back: bool = True


def look_ahead(host: Host, machine: Machine, steps: Sequence[Step]) -> Outlook:
    """All the obstacles, so that one visit to the rack can clear them."""
    host_vars, facts = machine.vars, machine.facts
    if host_vars.is_foreign:
        return Outlook([])
    runtime = RUNTIMES[host_vars.runtime]
    found = refusal_of("runtime", host.name, lambda: runtime.check_machine(machine))
    if steps and not machine.local:
        found += port_obstacles(machine)
    if host_vars.is_node:
        found += refusal_of("CPUs and NUMA", host.name, lambda: check_chains(machine, steps))
        found += lacking(host, {profile.knobs for profile, _ in steps})
        found += [] if runtime.has_guests else conntrack_obstacles(host, steps)
    if machine.local or not steps:
        return Outlook(found)
    if host_vars.is_node and (others := runtime.foreign_switches(host)):
        cause = (
            f"another Open vSwitch runs here (process {min(others)}), and two cannot share the kernel's datapath. "
            "If nothing needs it: systemctl disable --now openvswitch-switch"
        )
        found.append(Obstacle("switch", cause))
    profiles = [profile for profile, _ in steps if not profile.as_found]
    if not profiles:
        return Outlook(found)
    if facts.architecture != "x86_64" or not facts.systemd:
        cause = "only x86-64 servers that run systemd can be tuned. Use the profile as-found."
        return Outlook([*found, Obstacle("tuning", cause)])
    loader = boot.read_loader(host)
    of_tuning = dict.fromkeys(
        it for profile in dict.fromkeys(profiles) for it in plan.obstacles(machine, loader, profile)
    )
    return Outlook(
        [*found, *of_tuning], 0 if of_tuning else plan.count_reboots(machine, loader, profiles), loader.remembers
    )


def port_obstacles(machine: Machine) -> Iterator[Obstacle]:
    of_floor = machine.vars.floor_ports.by_side().values() if machine.vars.floor_ports else ()
    free = [nic.name or nic.pci or "" for nic in machine.nics if nic.pci and not nic.needed_because]
    fix = f"Its free ports: {', '.join(free)}." if free else "It has no free port: add a card."
    for index, (given, nic) in enumerate(machine.ports.items()):
        if nic is None:
            cause = ", which this host lacks."
        elif nic.needed_because:
            cause = f", which {nic.needed_because}."
        elif nic in list(machine.ports.values())[:index]:
            cause = " twice, once by its address."
        elif nic.name is None and not nic.bound:
            cause = ", which no kernel driver has. Give it back to one."
        else:
            continue
        of_tester = "lab_floor_ports" if given in of_floor else "lab_tester_ports"
        variable = "lab_ports" if machine.vars.is_node else of_tester
        yield Obstacle("ports", f"{variable} names {given}{cause} {fix}")


def check_chains(machine: Machine, steps: Sequence[Step]) -> None:
    try:
        for profile, topology in dict.fromkeys(steps):
            check_room(machine, RUNTIMES[machine.vars.runtime], profile.knobs, topology)
    except DoesNotFit as refusal:
        raise InputError(f"{machine.vars.name}: {refusal}") from None


def conntrack_obstacles(host: Host, steps: Sequence[Step]) -> list[Obstacle]:
    """Each namespace has the host's limit, and cannot raise it."""
    on_linux = (it for profile, topology in steps if profile.knobs.router == "linux" for it in topology.functions)
    largest = max((it for it in on_linux if isinstance(it, Stateful)), key=lambda it: it.flows, default=None)
    if largest and (limit := host.read(CONNTRACK_MAX)) and int(limit) < largest.flows:
        return [Obstacle("flows", beyond_conntrack(largest))]
    return []


def check_speeds(machine: Machine, hosts: Sequence[HostVars], blocks: Sequence[Block]) -> None:
    """Of the cards that tell theirs."""
    for block in blocks:
        node = node_for(block.profile, hosts)
        ports = node.ports if node.name == machine.vars.name else machine.vars.is_tester and node.tester_ports
        for name in ports.by_side().values() if ports else ():
            if (nic := machine.ports.get(name)) and nic.pci and nic.speed_mbps:
                check_rate([block], 1e6 * nic.speed_mbps, f"{name} of {machine.vars.name} carries")
