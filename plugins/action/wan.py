"""Build a campaign's WAN, or with none remove it and leave the rest of the lab."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import parts
from vcpe.measure.tester import Tester
from vcpe.node.machine import Machine
from vcpe.spec.wan.graph import Wan
from vcpe.wan import lab


class ActionModule(LabAction):
    def perform(self, wan: Wan | None, machine: Machine, tester: Tester) -> Outcome:
        """Without a vCPE, a chain that runs is stopped, and the WAN has every CPU but the tester's."""
        if wan is None:
            return {"changed": parts.clear(self.host, "wan")}
        cpus: tuple[int, ...] = ()
        if not wan.network.vcpe:
            parts.clear(self.host, "memory")
            cpus = tuple(cpu for cpu in machine.facts.allowed_cpus if cpu != tester.cpu)
        lab.build(self.host, wan, tester, cpus)
        return {"changed": True}
