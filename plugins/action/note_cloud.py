"""Note in the tester's ledger that the lab has things in a cloud."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import ledger


class ActionModule(LabAction):
    def perform(self) -> Outcome:
        ledger.record(self.host, ledger.IN_CLOUD)
        return {}
