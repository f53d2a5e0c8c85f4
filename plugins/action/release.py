"""Give up the lab's lock, after removing as much of the lab as was asked."""

from typing import Literal

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import lock, parts


class ActionModule(LabAction):
    def perform(self, remove: Literal["nothing", "if_transient", "all"]) -> Outcome:
        everything = remove == "all" or (remove == "if_transient" and lock.is_transient(self.host))
        removed = parts.clear(self.host, "wiring" if everything else "trial")
        lock.release(self.host)
        return {"changed": everything and removed}
