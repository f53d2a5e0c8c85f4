"""Refuse a host that cannot carry a lab."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.precheck import capabilities
from vcpe.records.facts import Facts


class ActionModule(CheckModeAction):
    def perform(self, facts: Facts | None = None) -> Outcome:
        """Without `facts`, any distribution will do."""
        findings = [capabilities.check_distribution(facts)] if facts else []
        for finding in [*findings, capabilities.check_privileges(self.host)]:
            if finding.state == "blocked":
                raise self.host.error(finding.detail)
        return {}
