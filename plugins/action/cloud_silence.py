"""Unless the probe passed, fail, saying where frames stop and what the routers' consoles show."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.cloud import api, servers
from vcpe.lab.declared import Declared
from vcpe.lab.running import Running
from vcpe.measure import probe
from vcpe.measure.counters import Counters, increase, read_counters
from vcpe.measure.results import Measurement


class ActionModule(LabAction):
    def perform(self, node: Declared, chain: Running, before: Counters, measurement: Measurement) -> Outcome:
        outside = chain.from_outside()
        moved = increase(before, read_counters(self.host, outside))
        probe.require_frames(self.host, outside, measurement, moved, servers.consoles(api.connect(node)))
        return {}
