"""Say whether a run that ends must remove its things from a cloud."""

from typing import Literal

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import ledger, lock


class ActionModule(LabAction):
    def perform(self, remove: Literal["nothing", "if_transient", "all"]) -> Outcome:
        if remove != "if_transient":
            return {"due": remove == "all"}
        return {"due": lock.is_transient(self.host) and ledger.IN_CLOUD in ledger.entries(self.host)}
