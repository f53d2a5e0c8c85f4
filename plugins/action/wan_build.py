"""Build a campaign's WAN."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab import parts
from vcpe.lab.survey import Survey
from vcpe.measure.tester import Tester
from vcpe.wan import lab
from vcpe.wan.graph import Wan


class ActionModule(LabAction):
    def perform(self, wan: Wan, survey: Survey, tester: Tester) -> Outcome:
        """Without a vCPE, a chain that runs is stopped, and the WAN has every CPU but the tester's."""
        cpus: tuple[int, ...] = ()
        if not wan.network.vcpe:
            parts.clear(self.host, "memory")
            cpus = tuple(cpu for cpu in survey.facts.allowed_cpus if cpu != tester.cpu)
        lab.build(self.host, wan, tester, cpus)
        return {"changed": True}
