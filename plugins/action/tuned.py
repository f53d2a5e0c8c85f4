"""Make tuned run our profile, or put it back as it was."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.node.tuning import tuned


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, ours: bool, reload: bool = False) -> Outcome:
        act = not self.check_mode
        return {"changed": tuned.activate(self.host, reload, act) if ours else tuned.restore(self.host, act)}
