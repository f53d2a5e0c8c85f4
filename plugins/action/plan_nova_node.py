"""Work out how a profile configures Nova, Neutron and the switch on a compute node."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.profiles import Profile
from vcpe.cloud.node_plan import plan_node
from vcpe.lab import hugepages
from vcpe.lab.survey import Survey


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, survey: Survey, profile: Profile) -> Outcome:
        if profile.knobs.hugepages and (plan := survey.plan_for(profile.knobs)) and not self.check_mode:
            hugepages.require_reserve(self.host, plan.hugepages_mb)
        return {"plan": plan_node(survey, profile, hugepages.read_pools(self.host)).plain()}
