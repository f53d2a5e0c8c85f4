"""Fail if a node's switch or one of its routers has died."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab.running import Running
from vcpe.measure.counters import require_alive


class ActionModule(LabAction):
    def perform(self, chain: Running) -> Outcome:
        if chain.switch:
            require_alive(self.host, chain)
        return {}
