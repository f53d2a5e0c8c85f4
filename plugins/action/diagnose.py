"""List what can and cannot run on a host, without failing on any of it."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.errors import InputError
from vcpe.node.machine import Machine
from vcpe.precheck import capabilities
from vcpe.precheck.capabilities import Diagnosis
from vcpe.precheck.server import precheck_server
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.host_vars import HostVars
from vcpe.spec.testbed import own_steps


class ActionModule(CheckModeAction):
    def perform(self, machine: Machine, hosts: list[HostVars], refusal: str, sudo_asks: bool) -> Outcome:
        """`refusal` is why the check of privileges failed, if it did. This action itself needs none."""
        RUNTIMES[machine.vars.runtime].check_cloud(machine, own_steps(machine.vars, hosts, None))
        findings = [self._profile(machine, hosts)]
        if not machine.vars.is_foreign:
            findings[:0] = [
                capabilities.check_distribution(machine.facts),
                capabilities.describe_privileges(refusal.removeprefix(f"{self.host.name}: "), sudo_asks),
                *capabilities.check_capabilities(self.host, machine),
            ]
        return {"findings": [finding.plain() for finding in findings]}

    def _profile(self, machine: Machine, hosts: list[HostVars]) -> Diagnosis:
        host_vars = machine.vars
        try:
            reboots = precheck_server(self.host, machine, own_steps(host_vars, hosts, None))
        except InputError as error:
            return Diagnosis(subject="profile", state="blocked", detail=str(error).removeprefix(f"{self.host.name}: "))
        detail = f"{host_vars.profile.name} needs {'a' if reboots else 'no'} reboot"
        if reboots and not host_vars.reboot_ok:
            return Diagnosis(subject="profile", state="blocked", detail=f"{detail}. Set lab_reboot_ok: true.")
        return Diagnosis(subject="profile", state="ok", detail=detail)
