"""Send the probe's traffic, and return what the tester counted."""

import time

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure import probe
from vcpe.measure.tester import Tester, measure
from vcpe.runtimes.running import Running


class ActionModule(LabAction):
    def perform(self, tester: Tester, chain: Running, patience_s: float = 0) -> Outcome:
        """With patience for VNFs that are booting, it repeats until frames pass."""
        deadline = time.monotonic() + patience_s
        while True:
            seen = measure(self.host, tester, list(chain.endpoints), probe.traffic(chain))
            if probe.passed(seen) or time.monotonic() >= deadline:
                return {"measurement": seen.plain(), "passed": probe.passed(seen)}
