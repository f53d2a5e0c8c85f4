"""Remove all that the lab made, and keep its lock."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import parts


class ActionModule(LabAction):
    def perform(self) -> Outcome:
        return {"changed": parts.clear(self.host)}
