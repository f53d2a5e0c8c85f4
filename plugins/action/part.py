"""Clear a part of the lab unless it stands as planned; with `built`, note that it now does."""

from typing import Any

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import parts
from vcpe.host.ledger import Part


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, name: Part, plan: Any, built: bool = False) -> Outcome:
        if self.check_mode:
            return {"changed": not parts.is_current(self.host, name, plan), "build": False}
        if built:
            parts.mark_built(self.host, name, plan)
            return {}
        if parts.is_current(self.host, name, plan):
            return {"build": False}
        parts.begin(self.host, name)
        return {"changed": True, "build": True}
