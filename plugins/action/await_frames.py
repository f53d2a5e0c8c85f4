"""Probe until frames pass both ways, or until the routers have had their time to boot."""

import time

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.addresses import Endpoint
from vcpe.measure import probe
from vcpe.measure.tester import Tester, measure


class ActionModule(LabAction):
    def perform(self, tester: Tester, endpoints: list[Endpoint], timeout_s: float) -> Outcome:
        deadline = time.monotonic() + timeout_s
        while True:
            seen = measure(self.host, tester, endpoints, probe.TRAFFIC)
            if probe.passed(seen) or time.monotonic() > deadline:
                return {"passed": probe.passed(seen)}
