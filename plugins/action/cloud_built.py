"""On the controller, say whether our cloud has come up there."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.runtimes.openstack import services


class ActionModule(LabAction):
    def perform(self) -> Outcome:
        return {"built": services.were_started(self.host, services.CONTROLLER)}
