"""Refuse a host that cannot carry a lab."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab import preflight
from vcpe.lab.facts import read_facts


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, any_distribution: bool = False) -> Outcome:
        findings = [] if any_distribution else [preflight.check_distribution(read_facts(self.host))]
        for finding in [*findings, preflight.check_privileges(self.host)]:
            if finding.state == "blocked":
                raise self.host.error(finding.detail)
        return {}
