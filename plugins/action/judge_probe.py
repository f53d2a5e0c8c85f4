"""Fail, saying where frames stop, unless the probe passed both ways."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab.running import Running
from vcpe.measure import probe
from vcpe.measure.counters import Counters, increase, read_counters
from vcpe.measure.results import Measurement


class ActionModule(LabAction):
    def perform(self, chain: Running, before: Counters, measurement: Measurement) -> Outcome:
        probe.require_frames(self.host, chain, measurement, increase(before, read_counters(self.host, chain)))
        return {}
