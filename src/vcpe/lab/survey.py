"""A host as it stands: what is declared for it, its facts, its cabled ports and its CPU plan. It only reads."""

from collections.abc import Sequence

from vcpe.campaign.profiles import Knobs
from vcpe.cpus.plan import CpuPlan, DoesNotFit, plan_cpus
from vcpe.errors import InputError
from vcpe.lab import nics
from vcpe.lab.declared import Declared
from vcpe.lab.facts import Facts, read_facts
from vcpe.lab.host import Host
from vcpe.lab.nics import Nic
from vcpe.lab.placement import Placement, place, place_by_plan
from vcpe.model import Model


class Survey(Model):
    declared: Declared
    facts: Facts
    nics: tuple[Nic, ...] = ()
    ports: dict[str, Nic | None] = {}  # by the name that the inventory gives; None for one that is not there
    plan: CpuPlan | None = None
    no_plan_because: str | None = None

    @property
    def local(self) -> bool:
        return self.declared.local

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
            raise InputError(f"{self.declared.name}: {self.no_plan_because}")
        return self.plan

    def placement(self, knobs: Knobs) -> Placement:
        plan = self.plan_for(knobs)
        return place_by_plan(plan) if plan else place(self.facts.usable_cpus)


def take_survey(host: Host, hosts: Sequence[Declared]) -> Survey:
    declared = next(each for each in hosts if each.name == host.name)
    facts = read_facts(host) if declared.reachable else Facts.unknown()
    if declared.local or not declared.reachable:
        return Survey(declared=declared, facts=facts)
    pairs = [declared.ports] if declared.is_node else [each.tester_ports for each in hosts if each.is_node]
    return survey_server(
        declared, facts, nics.read_nics(host), [name for pair in pairs if pair for name in pair.by_side().values()]
    )


def survey_server(declared: Declared, facts: Facts, found: list[Nic], port_names: Sequence[str]) -> Survey:
    ports = {name: nics.find(found, name) for name in port_names}
    survey = Survey(declared=declared, facts=facts, nics=tuple(found), ports=ports)
    nodes = sorted({nic.node for nic in survey.cabled if nic.node is not None})
    nic_node = declared.nic_node
    if nic_node is None and len(nodes) > 1 and declared.is_node:
        cause = (
            f"the ports are on NUMA nodes {nodes[0]} and {nodes[1]}, so one would be polled from afar. "
            "Cable two on one node, or set lab_nic_node and a PMD on each in lab_cpus.pmd."
        )
        return survey.model_copy(update={"no_plan_because": cause})
    # The tester takes the core that a node gives to its switch.
    wishes = declared.cpus if declared.is_node else declared.cpus.model_copy(update={"routers": 0})
    try:
        plan = plan_cpus(facts.cpus, next(iter(nodes), None) if nic_node is None else nic_node, wishes)
    except DoesNotFit as refusal:
        return survey.model_copy(update={"no_plan_because": str(refusal)})
    return survey.model_copy(update={"plan": plan})
