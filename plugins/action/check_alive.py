"""Tell whether a node's switch or one of its routers has died."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure.counters import has_died, require_alive
from vcpe.runtimes.running import Running


class ActionModule(LabAction):
    def perform(self, chain: Running) -> Outcome:
        return {"died": bool(chain.switch) and has_died(lambda: require_alive(self.host, chain))}
