"""List what can and cannot run on a host, without failing on any of it."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.node.machine import Machine
from vcpe.precheck import capabilities, doctor
from vcpe.spec.host_vars import HostVars
from vcpe.spec.testbed import own_steps


class ActionModule(CheckModeAction):
    def perform(self, machine: Machine, hosts: list[HostVars], refusal: str, sudo_asks: bool) -> Outcome:
        """`refusal` is why the check of privileges failed, if it did. This action itself needs none."""
        findings = doctor.examine(self.host, machine, own_steps(machine.vars, hosts, None))
        if not machine.vars.is_foreign:
            findings[:0] = [
                capabilities.check_distribution(machine.facts),
                capabilities.describe_privileges(refusal.removeprefix(f"{self.host.name}: "), sudo_asks),
                *capabilities.check_capabilities(self.host, machine),
            ]
        return {"findings": [finding.plain() for finding in findings]}
