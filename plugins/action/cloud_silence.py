"""Fail, saying where frames stop and what the routers' consoles show."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.cloud import api, servers
from vcpe.lab.declared import Declared
from vcpe.lab.running import Running, RunningRouter
from vcpe.measure import probe
from vcpe.measure.counters import read_counters
from vcpe.measure.tester import Measurement


class ActionModule(LabAction):
    def perform(self, node: Declared, chain: Running, measurement: Measurement) -> Outcome:
        # A guest that does not forward may not answer either. The ports are new, so their counters start at 0.
        mute = tuple(RunningRouter(name=router.name) for router in chain.routers)
        outside = chain.model_copy(update={"routers": mute, "processes": {}})
        moved, consoles = read_counters(self.host, outside), servers.consoles(api.connect(node))
        probe.require_frames(self.host, outside, measurement, moved, consoles)
        return {}
