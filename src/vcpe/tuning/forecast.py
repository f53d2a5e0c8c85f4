"""Whether a server can do all that a playbook will ask of it, and how often it will reboot. It only reads."""

from collections.abc import Sequence

from vcpe.campaign.plan import Block
from vcpe.cloud import refusals, services
from vcpe.errors import InputError
from vcpe.lab import daemons, ovs
from vcpe.lab.declared import Declared
from vcpe.lab.host import Host
from vcpe.lab.rack import Step, check_rate, no_room
from vcpe.lab.survey import Survey
from vcpe.lab.testbed import node_for
from vcpe.tuning import boot, plan


def forecast(host: Host, survey: Survey, steps: Sequence[Step]) -> int:
    """Returns the number of reboots."""
    declared = survey.declared
    if declared.is_foreign:
        return 0
    if declared.runtime != "namespace" and survey.facts.architecture != "x86_64":
        raise InputError(f"{host.name}: the routers' images are for x86-64. Set lab_runtime: namespace.")
    if declared.on_cloud:
        refusals.check_release(host.name, survey.facts)
    if survey.local or not steps:
        return 0
    check_ports(survey)
    if declared.is_node:
        check_chains(survey, steps)
        # Once our cloud's services are there, the switch is theirs.
        if not (declared.on_cloud and services.are_ours(host, services.NODE)):
            _check_no_other_switch(host)
    profiles = [profile for profile, _ in steps]
    if all(profile.as_found for profile in profiles):
        return 0
    if survey.facts.architecture != "x86_64" or not survey.facts.systemd:
        raise InputError(f"{host.name}: only x86-64 servers that run systemd can be tuned. Use the profile as-found.")
    return plan.count_reboots(survey, boot.read_loader(host), profiles)


def check_ports(survey: Survey) -> None:
    name, variable = survey.declared.name, "lab_ports" if survey.declared.is_node else "lab_tester_ports"
    free = [nic.name or nic.pci or "" for nic in survey.nics if nic.pci and not nic.needed_because]
    mend = f"Its free ports: {', '.join(free)}." if free else "It has no free port: add a card."
    for given, nic in survey.ports.items():
        if nic is None:
            raise InputError(f"{name}: {variable} names {given}, which this host lacks. {mend}")
        if nic.needed_because:
            raise InputError(f"{name}: {variable} names {given}, which {nic.needed_because}. {mend}")
        if survey.cabled.count(nic) > 1:
            raise InputError(f"{name}: {variable} names {given} twice, once by its address. {mend}")
        if nic.name is None and not nic.bound:
            raise InputError(
                f"{name}: {variable} names {given}, which no kernel driver has. Give it back to one. {mend}"
            )


def check_chains(survey: Survey, steps: Sequence[Step]) -> None:
    for profile, topology in steps:
        planned = survey.plan_for(profile.knobs)
        if planned and topology.routers > planned.routers:
            raise no_room(survey.declared.name, planned.routers, topology)


def check_speeds(survey: Survey, hosts: Sequence[Declared], blocks: Sequence[Block]) -> None:
    """Of the cards that tell theirs."""
    for block in blocks:
        node = node_for(block.profile, hosts)
        ports = node.ports if node.name == survey.declared.name else survey.declared.is_tester and node.tester_ports
        for name in ports.by_side().values() if ports else ():
            if (nic := survey.ports.get(name)) and nic.pci and nic.speed_mbps:
                check_rate([block], 1e6 * nic.speed_mbps, f"{name} of {survey.declared.name} carries")


def _check_no_other_switch(host: Host) -> None:
    ours = (
        f"if {daemons.alive_test(host, ovs.SWITCH_DAEMON)}; then echo {daemons.pid_text(host, ovs.SWITCH_DAEMON)}; fi"
    )
    found = host.sections({"ours": ours, "all": ovs.LIST_SWITCHES}, "look for a running switch")
    if others := set(found["all"].split()) - {found["ours"]}:
        raise InputError(
            f"{host.name}: another Open vSwitch runs here (process {min(others)}), and two cannot share the kernel's "
            "datapath. If nothing needs it: systemctl disable --now openvswitch-switch"
        )
