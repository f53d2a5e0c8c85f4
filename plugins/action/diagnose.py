"""List what can and cannot run on a host, without failing on any of it."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.errors import InputError
from vcpe.lab import preflight
from vcpe.lab.declared import Declared
from vcpe.lab.preflight import Finding
from vcpe.lab.rack import own_steps
from vcpe.lab.survey import Survey
from vcpe.tuning.forecast import forecast


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, survey: Survey, hosts: list[Declared], refusal: str, sudo_asks: bool) -> Outcome:
        """`refusal` is why the check of privileges failed, if it did. This action itself needs none."""
        findings = [self._profile(survey, hosts)]
        if not survey.declared.is_foreign:
            findings[:0] = [
                preflight.check_distribution(survey.facts),
                preflight.describe_privileges(refusal.removeprefix(f"{self.host.name}: "), sudo_asks),
                *preflight.check_capabilities(self.host, survey),
            ]
        return {"findings": [finding.plain() for finding in findings]}

    def _profile(self, survey: Survey, hosts: list[Declared]) -> Finding:
        declared = survey.declared
        try:
            reboots = forecast(self.host, survey, own_steps(declared, hosts, None))
        except InputError as error:
            return Finding(subject="profile", state="blocked", detail=str(error).removeprefix(f"{self.host.name}: "))
        name = declared.profile.name
        if reboots and not declared.reboot_ok:
            return Finding(
                subject="profile", state="blocked", detail=f"{name} needs a reboot. Set lab_reboot_ok: true."
            )
        return Finding(subject="profile", state="ok", detail=f"{name} needs {'a' if reboots else 'no'} reboot")
