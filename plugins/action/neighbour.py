"""Start a trial's noisy neighbour. Saving the trial stops it."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.plan import SEARCH_STEPS_MAX, Trial
from vcpe.lab import neighbours
from vcpe.lab.survey import Survey
from vcpe.measure.tester import longest_s


class ActionModule(LabAction):
    def perform(self, survey: Survey, trial: Trial) -> Outcome:
        assert trial.neighbour
        traffic = trial.traffic
        steps_s = SEARCH_STEPS_MAX * (traffic.warmup_s + traffic.duration_s + traffic.drain_s) if trial.search else 0
        neighbours.start(self.host, survey, trial.neighbour, longest_s(traffic) + steps_s)
        return {"changed": True}
