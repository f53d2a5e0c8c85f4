"""Refuse a host that cannot carry a lab."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.precheck import capabilities
from vcpe.records.facts import Facts


class ActionModule(CheckModeAction):
    def perform(self, facts: Facts | None = None) -> Outcome:
        """Without `facts`, any distribution will do."""
        if facts and (found := capabilities.check_distribution(facts)).state == "blocked":
            raise self.host.error(found.detail)
        capabilities.require_privileges(self.host)
        return {}
