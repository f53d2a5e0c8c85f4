"""List what can and cannot run on a host, without failing on any of it."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab import preflight
from vcpe.lab.facts import read_facts


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, refusal: str, sudo_asks: bool) -> Outcome:
        """`refusal` is why the check of privileges failed, if it did. This action itself needs none."""
        facts = read_facts(self.host)
        findings = [
            preflight.check_distribution(facts),
            preflight.describe_privileges(refusal.removeprefix(f"{self.host.name}: "), sudo_asks),
            *preflight.check_capabilities(self.host, facts),
        ]
        return {"findings": [finding.plain() for finding in findings]}
