"""All that stands between a host and its profile, as `vcpe doctor` lists it."""

from collections.abc import Iterator, Sequence

from vcpe.cpus.lists import cpu_list
from vcpe.host.shell import Host
from vcpe.node.machine import Machine
from vcpe.node.tuning.boot import NO_FALLBACK
from vcpe.precheck.capabilities import Diagnosis
from vcpe.precheck.server import look_ahead
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.testbed import Step
from vcpe.text import UNKNOWN


def examine(host: Host, machine: Machine, steps: Sequence[Step]) -> list[Diagnosis]:
    host_vars, outlook = machine.vars, look_ahead(host, machine, steps)
    obstacles = [*outlook.obstacles, *RUNTIMES[host_vars.runtime].cloud_obstacles(machine, steps)]
    found = [*_links(machine), *_placement(machine)]
    found += [
        Diagnosis(subject=it.subject, state="blocked" if it.blocks else "limited", detail=it.cause) for it in obstacles
    ]
    if outlook.reboots and not outlook.can_fall_back:
        found.append(Diagnosis(subject="boot", state="limited", detail=NO_FALLBACK))
    detail = f"{host_vars.profile.name} needs {'a' if outlook.reboots else 'no'} reboot"
    if outlook.reboots and not host_vars.reboot_ok:
        found.append(Diagnosis(subject="profile", state="blocked", detail=f"{detail}. Set lab_reboot_ok: true."))
    elif not any(obstacle.blocks for obstacle in obstacles):
        found.append(Diagnosis(subject="profile", state="ok", detail=detail))
    return found


def _links(machine: Machine) -> Iterator[Diagnosis]:
    for given, nic in machine.ports.items():
        if not nic:
            continue
        subject = f"port {given}"
        card = f"{nic.driver or 'no driver'}, on NUMA node {UNKNOWN if nic.node is None else nic.node}"
        if nic.carrier is False:
            detail = f"{card}, has no link. Check its cable, and that the far end is up."
            yield Diagnosis(subject=subject, state="limited", detail=detail)
        else:
            speed = f"{nic.speed_mbps:,} Mbit/s" if nic.speed_mbps else "up"
            link = speed if nic.carrier else "with a link that only the run will show"
            yield Diagnosis(subject=subject, state="ok", detail=f"{card}, {link}")


def _placement(machine: Machine) -> Iterator[Diagnosis]:
    if (plan := machine.plan) and machine.vars.profile.knobs.need_cpu_plan and not machine.vars.is_foreign:
        detail = f"CPU {cpu_list(plan.isolated)} would poll, for ports on NUMA node {plan.nic_node}"
        yield Diagnosis(
            subject="CPUs and NUMA", state="limited" if plan.notes else "ok", detail=". ".join([detail, *plan.notes])
        )
