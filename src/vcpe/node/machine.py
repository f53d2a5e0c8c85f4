"""A host as it stands: its host vars, its facts, its cabled ports and its CPU plan. It only reads."""

import itertools
from collections.abc import Sequence

from vcpe.cpus.lscpu import cores
from vcpe.cpus.plan import CpuPlan, DoesNotFit, Overrides, plan_cpus
from vcpe.errors import InputError
from vcpe.host import nics
from vcpe.host.facts import read_facts
from vcpe.host.nics import Nic
from vcpe.host.shell import Host
from vcpe.model import Model
from vcpe.node.placement import Placement, place, place_by_plan
from vcpe.records.facts import Facts
from vcpe.spec.host_vars import HostVars
from vcpe.spec.profiles import Knobs


class Machine(Model):
    vars: HostVars
    facts: Facts
    nics: tuple[Nic, ...] = ()
    ports: dict[str, Nic | None] = {}  # by the name that the inventory gives; None for one that is not there
    overrides: Overrides = Overrides()  # those that the plan was made with
    plan: CpuPlan | None = None
    no_plan_because: str | None = None

    @property
    def local(self) -> bool:
        return self.vars.local

    @property
    def uses_services(self) -> bool:
        """A local lab's processes stay this user's children, with its CPUs and mounts."""
        return self.facts.systemd and not self.local

    @property
    def cabled(self) -> list[Nic]:
        return [nic for nic in self.ports.values() if nic]

    def plan_for(self, knobs: Knobs) -> CpuPlan | None:
        if self.local or not knobs.need_cpu_plan:
            return None
        if self.plan is None:
            raise InputError(f"{self.vars.name}: {self.no_plan_because}")
        return self.plan

    def placement(self, knobs: Knobs) -> Placement:
        plan = self.plan_for(knobs)
        if not plan:
            return place(self.facts.usable_cpus, knobs.pmd_count or 1)
        # A core's second thread adds less than another core does.
        turns = itertools.zip_longest(*cores(cpu for cpu in self.facts.cpus if cpu.id in plan.pmd))
        pmds = [cpu for turn in turns for cpu in turn if cpu is not None][: knobs.pmd_count]
        return place_by_plan(plan).model_copy(update={"pmds": tuple(it for it in plan.pmd if it in pmds)})


def read_machine(host: Host, hosts: Sequence[HostVars]) -> Machine:
    host_vars = next(each for each in hosts if each.name == host.name)
    facts = read_facts(host) if host_vars.reachable else Facts.unknown()
    if host_vars.local or not host_vars.reachable:
        return Machine(vars=host_vars, facts=facts)
    of_tester = [*(each.tester_ports for each in hosts if each.is_node), host_vars.floor_ports]
    pairs = [host_vars.ports] if host_vars.is_node else of_tester
    return describe_server(
        host_vars, facts, nics.read_nics(host), [name for pair in pairs if pair for name in pair.by_side().values()]
    )


def describe_server(host_vars: HostVars, facts: Facts, found: list[Nic], port_names: Sequence[str]) -> Machine:
    ports = {name: nics.find(found, name) for name in port_names}
    machine = Machine(vars=host_vars, facts=facts, nics=tuple(found), ports=ports)
    nodes = sorted({nic.node for nic in machine.cabled if nic.node is not None})
    nic_node = host_vars.nic_node
    if nic_node is None and len(nodes) > 1 and host_vars.is_node:
        cause = (
            f"the ports are on NUMA nodes {nodes[0]} and {nodes[1]}, so one would be polled from afar. "
            "Cable two on one node, or set lab_nic_node and a PMD on each in lab_cpus.pmd."
        )
        return machine.model_copy(update={"no_plan_because": cause})
    try:
        overrides = host_vars.cpus if host_vars.is_node else _for_tester(host_vars, facts, nodes)
        plan = plan_cpus(facts.cpus, next(iter(nodes), None) if nic_node is None else nic_node, overrides)
    except DoesNotFit as refusal:
        return machine.model_copy(update={"no_plan_because": str(refusal)})
    return machine.model_copy(update={"plan": plan, "overrides": overrides})


def _for_tester(host_vars: HostVars, facts: Facts, nodes: Sequence[int]) -> Overrides:
    """It takes the core that a node gives to its switch, on each of these NUMA nodes, so that no pair is far."""
    alone = host_vars.cpus.model_copy(update={"routers": 0})
    if len(nodes) < 2 or alone.pmd or host_vars.nic_node is not None:
        return alone
    near = alone.model_copy(update={"hugepages_mb": {}})
    return alone.model_copy(update={"pmd": tuple(cpu for it in nodes for cpu in plan_cpus(facts.cpus, it, near).pmd)})
