"""Read the node's counters again, and store an attempt at a trial."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.audit.records import Audit
from vcpe.campaign.plan import Trial
from vcpe.lab import neighbours
from vcpe.lab.running import Running
from vcpe.measure.counters import Counters, increase, read_counters
from vcpe.measure.results import Measurement
from vcpe.store import recorder


class ActionModule(LabAction):
    def perform(
        self,
        folder: Path,
        trial: Trial,
        chain: Running,
        audit: Audit,
        before: Counters,
        measurement: Measurement,
        attempt: int,
    ) -> Outcome:
        if trial.neighbour:
            neighbours.stop(self.host)
        moved = increase(before, read_counters(self.host, chain))
        record = recorder.save_attempt(folder, trial, measurement, moved, audit, attempt)
        return {
            "changed": True,
            "invalid_reasons": list(record.invalid_reasons),
            "retry": recorder.needs_retry(record),
        }
