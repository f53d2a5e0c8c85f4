"""Send a trial's traffic, or the probe's, and return what the tester counted."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.plan import Traffic
from vcpe.lab.chain import Endpoint
from vcpe.measure import probe
from vcpe.measure.tester import Tester, measure


class ActionModule(LabAction):
    def perform(self, tester: Tester, endpoints: list[Endpoint], traffic: Traffic | None) -> Outcome:
        return {"measurement": measure(self.host, tester, endpoints, traffic or probe.TRAFFIC).plain()}
