"""Send the probe's traffic, and return what the tester counted."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.addresses import Endpoint
from vcpe.measure import probe
from vcpe.measure.tester import Tester, measure


class ActionModule(LabAction):
    def perform(self, tester: Tester, endpoints: list[Endpoint]) -> Outcome:
        return {"measurement": measure(self.host, tester, endpoints, probe.TRAFFIC).plain()}
