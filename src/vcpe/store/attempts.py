"""Ending an attempt: storing what the tester and the node saw, and deciding whether to try again."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from vcpe.errors import LabError
from vcpe.host.shell import Host
from vcpe.measure import other_load
from vcpe.measure.validity import CHECK_VLANS, crossed
from vcpe.records.audit import Audit
from vcpe.records.measurement import Measurement
from vcpe.records.node_view import NodeView, OtherLoad
from vcpe.records.run import TrialRecord
from vcpe.spec.plan import Trial
from vcpe.store import recorder
from vcpe.store.folder import load_run


@dataclass(frozen=True)
class Attempt:
    folder: Path
    trial: Trial
    number: int
    audit: Audit
    node: Host
    playbook_pid: int
    load_before: str | None  # None on a node that is not read

    def end(self, seen: Measurement, look: Callable[[], NodeView]) -> bool:
        """Whether to try again. What the tester saw is stored also when the node fails, as it may be the proof."""
        began = time.monotonic()
        try:
            load = self._other_load()
            view = look().model_copy(update={"other_load": load})
        except LabError:
            self._save(seen.model_copy(update={"fault": seen.fault or "the node failed as it ended"}), NodeView())
            raise
        record = self._save(seen, view)
        if crossings := crossed(seen):
            raise self.node.error(f"in trial {self.trial.id}, {crossings[0]}. {CHECK_VLANS}")
        if load and record.is_busy and (left_s := self._patience_s() - self._length_s(seen)) > 0:
            is_quiet = other_load.await_quiet(self.node, self.audit, self.playbook_pid, left_s)
            waited = {"waited_s": round(time.monotonic() - began + self._length_s(seen), 1)}
            record = self._save(seen, view.model_copy(update={"other_load": load.model_copy(update=waited)}), is_quiet)
        return recorder.needs_retry(self.folder, record)

    def _other_load(self) -> OtherLoad | None:
        if self.load_before is None:
            return None
        return other_load.between(self.load_before, other_load.read(self.node), self.audit, self.playbook_pid)

    def _save(self, seen: Measurement, view: NodeView, yields: bool = False) -> TrialRecord:
        return recorder.save_attempt(self.folder, self.trial, seen, self.audit, self.number, view, yields)

    def _length_s(self, seen: Measurement) -> float:
        traffic = self.trial.traffic
        return (traffic.warmup_s + traffic.duration_s) * (len(seen.search.steps) if seen.search else 1)

    def _patience_s(self) -> float:
        run = load_run(self.folder)
        return run.record.campaign.quiet_wait_s - sum(it.other_load.waited_s for it in run.trials if it.other_load)
