"""Whether a server can do all that a playbook will ask of it, and how often it will reboot. It only reads."""

from collections.abc import Sequence

from vcpe.errors import InputError
from vcpe.host.shell import Host
from vcpe.node.machine import Machine
from vcpe.node.tuning import boot, plan
from vcpe.precheck.rack import check_rate, no_room
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block
from vcpe.spec.testbed import Step, node_for


def precheck_server(host: Host, machine: Machine, steps: Sequence[Step]) -> int:
    """Returns the number of reboots."""
    host_vars = machine.vars
    if host_vars.is_foreign:
        return 0
    runtime = RUNTIMES[host_vars.runtime]
    runtime.check_machine(machine)
    if machine.local or not steps:
        return 0
    check_ports(machine)
    if host_vars.is_node:
        check_chains(machine, steps)
        if others := runtime.foreign_switches(host):
            raise InputError(
                f"{host.name}: another Open vSwitch runs here (process {min(others)}), and two cannot share the "
                "kernel's datapath. If nothing needs it: systemctl disable --now openvswitch-switch"
            )
    profiles = [profile for profile, _ in steps]
    if all(profile.as_found for profile in profiles):
        return 0
    if machine.facts.architecture != "x86_64" or not machine.facts.systemd:
        raise InputError(f"{host.name}: only x86-64 servers that run systemd can be tuned. Use the profile as-found.")
    return plan.count_reboots(machine, boot.read_loader(host), profiles)


def check_ports(machine: Machine) -> None:
    name, variable = machine.vars.name, "lab_ports" if machine.vars.is_node else "lab_tester_ports"
    free = [nic.name or nic.pci or "" for nic in machine.nics if nic.pci and not nic.needed_because]
    fix = f"Its free ports: {', '.join(free)}." if free else "It has no free port: add a card."
    for given, nic in machine.ports.items():
        if nic is None:
            raise InputError(f"{name}: {variable} names {given}, which this host lacks. {fix}")
        if nic.needed_because:
            raise InputError(f"{name}: {variable} names {given}, which {nic.needed_because}. {fix}")
        if machine.cabled.count(nic) > 1:
            raise InputError(f"{name}: {variable} names {given} twice, once by its address. {fix}")
        if nic.name is None and not nic.bound:
            raise InputError(
                f"{name}: {variable} names {given}, which no kernel driver has. Give it back to one. {fix}"
            )


def check_chains(machine: Machine, steps: Sequence[Step]) -> None:
    for profile, topology in steps:
        planned = machine.plan_for(profile.knobs)
        if planned and topology.routers > planned.routers:
            raise no_room(machine.vars.name, planned.routers, topology)


def check_speeds(machine: Machine, hosts: Sequence[HostVars], blocks: Sequence[Block]) -> None:
    """Of the cards that tell theirs."""
    for block in blocks:
        node = node_for(block.profile, hosts)
        ports = node.ports if node.name == machine.vars.name else machine.vars.is_tester and node.tester_ports
        for name in ports.by_side().values() if ports else ():
            if (nic := machine.ports.get(name)) and nic.pci and nic.speed_mbps:
                check_rate([block], 1e6 * nic.speed_mbps, f"{name} of {machine.vars.name} carries")
