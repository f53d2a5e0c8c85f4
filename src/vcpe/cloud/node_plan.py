"""How a profile and the CPU plan configure Nova, Neutron and the switch on a compute node of our own."""

from collections.abc import Sequence

from vcpe.campaign.profiles import Knobs, Profile
from vcpe.campaign.topology import Topology
from vcpe.cloud.networks import own_physnets
from vcpe.cpus import plan as cpu_plan
from vcpe.cpus.lists import cpu_list
from vcpe.lab import hugepages
from vcpe.lab.declared import Declared
from vcpe.lab.node import SWITCH_MB, Node
from vcpe.lab.router_plan import LOCAL_GUEST_MB
from vcpe.lab.survey import Survey
from vcpe.lab.switch_plan import Switch, plan_switch
from vcpe.model import Model

RUN_DIR = "/run/openvswitch"
SWITCH_PID = f'"$(cat {RUN_DIR}/ovs-vswitchd.pid)"'
INTEGRATION_BRIDGE = "br-int"
# Neutron's agent unpins a port's queue whenever it binds the port again. By default, no PMD would poll it then.
_POLL_UNPINNED_QUEUES = {"pmd-rxq-assign": "group", "pmd-rxq-isolate": "false"}


class NovaCpus(Model):
    dedicated: tuple[int, ...]
    shared: tuple[int, ...]


class NodePlan(Model):
    switch: Switch
    datapath_type: str
    switch_priority: int
    bridges: dict[str, str]  # by physnet
    dedicated_cpus: str
    shared_cpus: str
    reserved_pages: tuple[str, ...]  # as nova.conf has them
    hugepage_pools: dict[str, str]  # Nova reads them only as it starts


def bridge_name(part: str) -> str:
    return f"br-{part}"


def nova_cpus(survey: Survey, knobs: Knobs) -> NovaCpus:
    """Nova's two sets may not overlap, and neither may be empty where a router is pinned."""
    if not knobs.pinning:
        return NovaCpus(dedicated=(), shared=survey.facts.allowed_cpus)
    if plan := survey.plan_for(knobs):
        return NovaCpus(dedicated=plan.vnf, shared=plan.housekeeping)
    placement = survey.placement(knobs)
    for others in (placement.housekeeping, placement.pmds):
        if shared := tuple(cpu for cpu in others if cpu not in placement.routers):
            return NovaCpus(dedicated=placement.routers, shared=shared)
    return NovaCpus(dedicated=(), shared=survey.facts.allowed_cpus)


def container_hugepages_mb(node: Declared, steps: Sequence[tuple[Profile, Topology]]) -> int:
    """For the usual chain at least, because a pool that grows costs a restart of Nova."""
    each_mb = node.router.size.ram_mb if node.router.size else LOCAL_GUEST_MB
    needs = [max(chain.routers, cpu_plan.USUAL_ROUTERS) for profile, chain in steps if profile.knobs.hugepages]
    return SWITCH_MB + each_mb * max(needs) if needs else 0


def as_node(survey: Survey) -> Node:
    assert survey.declared.ports
    return Node(survey=survey, namespace=None, ports=survey.declared.ports.by_side())


def plan_node(survey: Survey, profile: Profile, hugepage_pools: dict[str, str]) -> NodePlan:
    node = as_node(survey)
    knobs = node.possible(profile.knobs)
    cpus, placement = nova_cpus(survey, knobs), survey.placement(knobs)
    shares_a_core = knobs.datapath == "dpdk" and set(placement.pmds) & set(cpus.shared) and survey.local
    switch = plan_switch(node, knobs, placement)
    if knobs.datapath == "dpdk":
        switch = switch.model_copy(update={"other_config": switch.other_config | _POLL_UNPINNED_QUEUES})
    return NodePlan(
        switch=switch,
        datapath_type="system" if knobs.datapath == "kernel" else "netdev",
        # At Debian's priority, a PMD would leave a guest on its core a tenth of the time.
        switch_priority=0 if shares_a_core else -10,
        bridges={physnet: bridge_name(part) for part, physnet in own_physnets(survey.declared).items()},
        dedicated_cpus=cpu_list(cpus.dedicated),
        shared_cpus=cpu_list(cpus.shared),
        reserved_pages=_reserved_pages(survey, knobs),
        hugepage_pools=hugepage_pools if knobs.hugepages else {},
    )


def _reserved_pages(survey: Survey, knobs: Knobs) -> tuple[str, ...]:
    """Those of the switch, which Nova would otherwise promise to guests."""
    if not (knobs.hugepages and knobs.datapath == "dpdk"):
        return ()
    if plan := survey.plan_for(knobs):
        page_mb = hugepages.boot_page_mb(survey.facts)
        switch_mb = {node: min(mb, cpu_plan.SWITCH_MB) for node, mb in plan.hugepages_mb.items() if mb}
    else:
        page_mb, switch_mb = hugepages.PAGE_MB, {survey.placement(knobs).numa_node or 0: SWITCH_MB}
    return tuple(f"node:{node},size:{page_mb * 1024},count:{mb // page_mb}" for node, mb in switch_mb.items())
