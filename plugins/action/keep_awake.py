"""Keep the CPUs that a chain's routers sleep on from halting."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import cpu_idle


class ActionModule(LabAction):
    def perform(self, cpus: list[int]) -> Outcome:
        return {"changed": bool(cpus) and cpu_idle.keep_awake(self.host, "chain", cpus)}
