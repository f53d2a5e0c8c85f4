"""Read the frame counters of a node's switch and routers."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure.counters import read_counters
from vcpe.runtimes.running import Running


class ActionModule(LabAction):
    def perform(self, chain: Running, from_outside: bool) -> Outcome:
        return {"counters": read_counters(self.host, chain.from_outside() if from_outside else chain)}
