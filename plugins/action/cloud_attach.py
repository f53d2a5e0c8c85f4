"""Join a chain of servers to the tester's cables, and describe it for the tester."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.cloud import api, attach, servers
from vcpe.cloud.chain_plan import ChainPlan
from vcpe.lab.survey import Survey


class ActionModule(LabAction):
    def perform(self, survey: Survey, plan: ChainPlan) -> Outcome:
        if survey.declared.is_foreign:
            return {"running": attach.describe(survey.declared, plan).plain()}
        running, changed = attach.attach(self.host, survey, plan, servers.view(api.connect(survey.declared)))
        return {"changed": changed, "running": running.plain()}
