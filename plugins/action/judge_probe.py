"""Fail, saying where frames stop, unless the probe passed both ways."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab.layout import Layout
from vcpe.measure import probe
from vcpe.measure.counters import Counters, increase, read_counters
from vcpe.measure.tester import Measurement


class ActionModule(LabAction):
    def perform(self, layout: Layout, before: Counters, measurement: Measurement) -> Outcome:
        moved = increase(before, read_counters(self.host, layout))
        if faults := probe.find_faults(layout, measurement, moved):
            subject = f"frames do not pass through {layout.profile.name}, {layout.topology.name}:"
            raise self.host.error("\n  ".join([subject, *faults]))
        return {}
