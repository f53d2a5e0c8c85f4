"""Fail, saying where frames stop, unless the probe passed both ways."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure import probe
from vcpe.measure.counters import increase, read_counters
from vcpe.records.measurement import Measurement
from vcpe.records.node_view import Counters
from vcpe.runtimes.running import Running
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.host_vars import HostVars


class ActionModule(LabAction):
    def perform(
        self, chain: Running, before: Counters, measurement: Measurement, mute: HostVars | None = None
    ) -> Outcome:
        """`mute` is the node, where its guests never began to forward."""
        seen, consoles = (chain.from_outside(), RUNTIMES[mute.runtime].consoles(mute)) if mute else (chain, "")
        probe.require_frames(self.host, seen, measurement, increase(before, read_counters(self.host, seen)), consoles)
        return {}
