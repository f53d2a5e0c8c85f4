"""Fail, saying where frames stop, unless the probe passed both ways."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure import probe
from vcpe.measure.counters import increase, read_counters
from vcpe.records.measurement import Measurement
from vcpe.records.node_view import Counters
from vcpe.runtimes.running import Running


class ActionModule(LabAction):
    def perform(self, chain: Running, before: Counters, measurement: Measurement) -> Outcome:
        probe.require_frames(self.host, chain, measurement, increase(before, read_counters(self.host, chain)))
        return {}
