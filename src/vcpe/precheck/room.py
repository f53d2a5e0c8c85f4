"""Whether a node has the CPUs, the memory and the switch ports for a topology. docs/cpu-plan.md has the rules."""

import math

from vcpe.cpus.plan import SERVER_SWITCH_MB, SERVER_VNF_MB, CpuPlan, DoesNotFit
from vcpe.host import hugepages
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.node.placement import place_by_plan
from vcpe.runtimes.base import Runtime
from vcpe.runtimes.guests import LOCAL_GUEST_MB, SYSTEM_MB
from vcpe.spec.campaign import Campaign
from vcpe.spec.profiles import Knobs
from vcpe.spec.topology import Topology
from vcpe.text import counted
from vcpe.vnfs.table import VNFS

_DPDK_PORTS = 32  # as Debian builds it


def _dpdk_mb(knobs: Knobs, topology: Topology) -> list[int]:
    return [VNFS[it.kind].dpdk_mb(it, own) for it, own in topology.placed if knobs.router == "dpdk"]


def check_cores(room: int, runtime: Runtime, topology: Topology) -> None:
    """Tenants' processes take turns on a core. A guest that polls would not."""
    needed = topology.routers if runtime.has_guests else len(topology.functions)
    if needed > room:
        fix = "have fewer tenants" if len(topology.functions) <= room else "shorten it"
        raise DoesNotFit(
            f"its CPU plan has room for {counted(room, 'router')}, and {topology.name} has {needed}. "
            f"Set lab_cpus: {{routers: {needed}}}, or {fix}."
        )


def _check_plan(plan: CpuPlan, page_mb: int, runtime: Runtime, knobs: Knobs, topology: Topology) -> None:
    """No two processes share a hugepage."""
    check_cores(plan.routers, runtime, topology)
    if topology.routers <= plan.routers or not knobs.hugepages:
        return
    needed_mb = SERVER_SWITCH_MB + sum(page_mb * math.ceil(it / page_mb) for it in _dpdk_mb(knobs, topology))
    if needed_mb > (planned_mb := plan.hugepages_mb[plan.nic_node]):
        raise DoesNotFit(
            f"its CPU plan has {planned_mb:,} MB of hugepages on NUMA node {plan.nic_node}, and {topology.name} needs "
            f"{needed_mb:,}. Set lab_cpus: {{hugepages_mb: {{{plan.nic_node}: {needed_mb}}}}}, or have fewer tenants."
        )


class Seating(Model):
    name: str  # of a topology
    cpus: dict[str, int] = {}  # by VNF
    misfit: str | None = None


def seat_campaign(plan: CpuPlan, runtime: Runtime, campaign: Campaign) -> list[Seating]:
    """On a server with pages of 1 GB."""

    def seat(topology: Topology) -> Seating:
        try:
            for profile in (it for it in campaign.profiles if it.knobs.need_cpu_plan):
                _check_plan(plan, SERVER_VNF_MB, runtime, profile.knobs, topology)
            check_cores(plan.routers, runtime, topology)
        except DoesNotFit as refusal:
            return Seating(name=topology.name, misfit=str(refusal))
        cpu_of = place_by_plan(plan).router_cpu
        return Seating(name=topology.name, cpus={own.name: cpu_of(at) for at, (_, own) in enumerate(topology.placed)})

    return list(map(seat, campaign.topologies))


def _check_memory(machine: Machine, runtime: Runtime, knobs: Knobs, topology: Topology) -> None:
    each_mb, size = _dpdk_mb(knobs, topology), machine.vars.router.size
    if runtime.has_guests:
        guest_mb = size.ram_mb if size else LOCAL_GUEST_MB if machine.local else SERVER_VNF_MB
        is_ours = not (machine.vars.router.image or machine.vars.router.flavor)
        if is_ours and (most_mb := max(each_mb, default=0)) > guest_mb - SYSTEM_MB:
            raise DoesNotFit(
                f"a function of {topology.name} takes {most_mb:,} MB, and a guest of {guest_mb:,} MB has "
                f"{guest_mb - SYSTEM_MB:,} for it. Give it fewer flows."
            )
        each_mb = [guest_mb] * topology.routers
    if topology.tenants > 1 and sum(each_mb) > (half_mb := sum(machine.facts.memory_mb.values()) // 2) > 0:
        raise DoesNotFit(
            f"the {topology.routers} VNFs of {topology.name} take {sum(each_mb):,} MB, which is over half of its "
            f"memory. {counted(half_mb * topology.tenants // sum(each_mb), 'tenant')} would fit."
        )


def check_pmds(machine: Machine, knobs: Knobs) -> None:
    room = len(machine.placement(knobs).pmds) if knobs.pmd_count and not machine.no_plan_because else math.inf
    if room < (knobs.pmd_count or 0):
        fix = "Lower it." if machine.local else "Lower it, or name more CPUs in lab_cpus.pmd."
        raise DoesNotFit(f"pmd_count is {knobs.pmd_count}, and it has CPUs for {room}. {fix}")


def check_room(machine: Machine, runtime: Runtime, knobs: Knobs, topology: Topology) -> None:
    if machine.plan and (plan := machine.plan_for(knobs)):
        _check_plan(plan, hugepages.boot_page_mb(machine.facts), runtime, knobs, topology)
    _check_memory(machine, runtime, knobs, topology)
    check_pmds(machine, knobs)
    has_veths = (knobs.datapath, knobs.router, runtime.has_guests) == ("dpdk", "linux", False)
    if has_veths and topology.routers > (most := _DPDK_PORTS // 2 - 1):
        raise DoesNotFit(
            f"a DPDK switch has ports for {most} Linux VNFs, and {topology.name} has {topology.routers}. "
            "Use fewer, or the router dpdk."
        )
