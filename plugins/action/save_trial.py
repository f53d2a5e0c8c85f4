"""Read the node's counters again, and store an attempt at a trial."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure.companions import companions_of
from vcpe.measure.counters import increase, read_counters
from vcpe.measure.hops import locate_losses
from vcpe.records.audit import Audit
from vcpe.records.measurement import Measurement
from vcpe.records.node_view import Counters, NodeView
from vcpe.runtimes.running import Running
from vcpe.spec.plan import Trial
from vcpe.store.attempts import Attempt


class ActionModule(LabAction):
    def perform(
        self,
        folder: Path,
        trial: Trial,
        chain: Running,
        audit: Audit,
        before: Counters,
        load_before: str | None,
        measurement: Measurement,
        attempt: int,
        tester_lead_ns: int,
    ) -> Outcome:
        def look() -> NodeView:
            found: Outcome = {}
            for companion in reversed(companions_of(trial)):
                found |= companion.stop(self.host, trial, chain, audit, measurement, tester_lead_ns)
            moved = increase(before, read_counters(self.host, chain))
            return NodeView(counters=moved, losses=tuple(locate_losses(chain, measurement, moved)), **found)

        ending = Attempt(folder, trial, attempt, audit, self.host, self.playbook_pid, load_before)
        return {"changed": True, "retry": ending.end(measurement, look)}
