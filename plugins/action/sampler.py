"""Start sampling the node's activity for a trial. Saving the trial stops it."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.audit.records import Audit
from vcpe.campaign.plan import Trial
from vcpe.lab.running import RunningSwitch
from vcpe.lab.survey import Survey
from vcpe.measure import activity
from vcpe.measure.tester import longest_s


class ActionModule(LabAction):
    def perform(self, survey: Survey, switch: RunningSwitch, audit: Audit, trial: Trial) -> Outcome:
        assert trial.sampling_s
        activity.start(self.host, survey, switch, audit, trial.sampling_s, 2 * longest_s(trial.traffic) + 600)
        return {"changed": True}
