"""How a profile and the CPU plan configure Nova, Neutron and the switch on a compute node of our own."""

from collections.abc import Sequence

from vcpe.cpus import plan as cpu_plan
from vcpe.cpus.lists import cpu_list
from vcpe.host import hugepages
from vcpe.model import Model
from vcpe.node.machine import Machine
from vcpe.node.site import LOCAL_SWITCH_MB, Site
from vcpe.node.switch import SwitchPlan, plan_switch
from vcpe.runtimes.guests import LOCAL_GUEST_MB
from vcpe.runtimes.openstack.networks import own_physnets
from vcpe.spec.host_vars import HostVars
from vcpe.spec.profiles import Knobs, Profile
from vcpe.spec.topology import Topology

RUN_DIR = "/run/openvswitch"
SWITCH_PID = f'"$(cat {RUN_DIR}/ovs-vswitchd.pid)"'
INTEGRATION_BRIDGE = "br-int"
# Neutron's agent unpins a port's queue whenever it binds the port again. By default, no PMD would poll it then.
_POLL_UNPINNED_QUEUES = {"pmd-rxq-assign": "group", "pmd-rxq-isolate": "false"}


class NovaCpus(Model):
    dedicated: tuple[int, ...]
    shared: tuple[int, ...]


class NodePlan(Model):
    switch: SwitchPlan
    datapath_type: str
    switch_priority: int
    bridges: dict[str, str]  # by physnet
    dedicated_cpus: str
    shared_cpus: str
    reserved_pages: tuple[str, ...]  # as nova.conf has them
    hugepage_pools: dict[str, str]  # Nova reads them only as it starts


def bridge_name(part: str) -> str:
    return f"br-{part}"


def nova_cpus(machine: Machine, knobs: Knobs) -> NovaCpus:
    """Nova's two sets may not overlap, and neither may be empty where a router is pinned."""
    if not knobs.pinning:
        return NovaCpus(dedicated=(), shared=machine.facts.allowed_cpus)
    if plan := machine.plan_for(knobs):
        return NovaCpus(dedicated=plan.vnf, shared=plan.housekeeping)
    placement = machine.placement(knobs)
    for others in (placement.housekeeping, placement.pmds):
        if shared := tuple(cpu for cpu in others if cpu not in placement.routers):
            return NovaCpus(dedicated=placement.routers, shared=shared)
    return NovaCpus(dedicated=(), shared=machine.facts.allowed_cpus)


def container_hugepages_mb(node: HostVars, steps: Sequence[tuple[Profile, Topology]]) -> int:
    """For the usual chain at least, because a pool that grows costs a restart of Nova."""
    each_mb = node.router.size.ram_mb if node.router.size else LOCAL_GUEST_MB
    needs = [max(chain.routers, cpu_plan.USUAL_ROUTERS) for profile, chain in steps if profile.knobs.hugepages]
    return LOCAL_SWITCH_MB + each_mb * max(needs) if needs else 0


def plan_node(machine: Machine, profile: Profile, hugepage_pools: dict[str, str]) -> NodePlan:
    node = Site(machine=machine)
    knobs = node.possible(profile.knobs)
    cpus, placement = nova_cpus(machine, knobs), machine.placement(knobs)
    shares_a_core = knobs.datapath == "dpdk" and set(placement.pmds) & set(cpus.shared) and machine.local
    switch = plan_switch(node, knobs, placement)
    if knobs.datapath == "dpdk":
        switch = switch.model_copy(update={"other_config": switch.other_config | _POLL_UNPINNED_QUEUES})
    return NodePlan(
        switch=switch,
        datapath_type="system" if knobs.datapath == "kernel" else "netdev",
        # At Debian's priority, a PMD would leave a guest on its core a tenth of the time.
        switch_priority=0 if shares_a_core else -10,
        bridges={physnet: bridge_name(part) for part, physnet in own_physnets(machine.vars).items()},
        dedicated_cpus=cpu_list(cpus.dedicated),
        shared_cpus=cpu_list(cpus.shared),
        reserved_pages=_reserved_pages(machine, knobs),
        hugepage_pools=hugepage_pools if knobs.hugepages else {},
    )


def _reserved_pages(machine: Machine, knobs: Knobs) -> tuple[str, ...]:
    """Those of the switch, which Nova would otherwise promise to guests."""
    if not (knobs.hugepages and knobs.datapath == "dpdk"):
        return ()
    if plan := machine.plan_for(knobs):
        page_mb = hugepages.boot_page_mb(machine.facts)
        switch_mb = {node: min(mb, cpu_plan.SERVER_SWITCH_MB) for node, mb in plan.hugepages_mb.items() if mb}
    else:
        page_mb, switch_mb = hugepages.PAGE_MB, {machine.placement(knobs).numa_node or 0: LOCAL_SWITCH_MB}
    return tuple(f"node:{node},size:{page_mb * 1024},count:{mb // page_mb}" for node, mb in switch_mb.items())
