"""Work out what a profile asks of a server."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.profiles import Profile
from vcpe.lab.survey import Survey
from vcpe.tuning import boot, plan


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, survey: Survey, profile: Profile) -> Outcome:
        tuning = plan.plan_tuning(survey, boot.read_loader(self.host), profile)
        if tuning.reboot and not (survey.declared.reboot_ok or self.check_mode):
            raise plan.reboot_refusal(self.host.name, 1)
        return {"plan": tuning.plain()}
