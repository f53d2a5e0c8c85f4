"""Create the lab's bridge and its ports."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import ovs


class ActionModule(LabAction):
    def perform(self, plan: ovs.Bridge) -> Outcome:
        ovs.create_bridge(self.host, plan)
        return {"changed": True}
