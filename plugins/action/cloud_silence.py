"""Unless the probe passed, fail, saying where frames stop and what the routers' consoles show."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure import probe
from vcpe.measure.counters import increase, read_counters
from vcpe.records.measurement import Measurement
from vcpe.records.node_view import Counters
from vcpe.runtimes.openstack import api, servers
from vcpe.runtimes.running import Running
from vcpe.spec.host_vars import HostVars


class ActionModule(LabAction):
    def perform(self, node: HostVars, chain: Running, before: Counters, measurement: Measurement) -> Outcome:
        outside = chain.from_outside()
        moved = increase(before, read_counters(self.host, outside))
        probe.require_frames(self.host, outside, measurement, moved, servers.consoles(api.connect(node)))
        return {}
