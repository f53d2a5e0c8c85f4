"""Judge a search so far, and choose its next trials."""

import time
from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.node.machine import Machine


class ActionModule(LabAction):
    def perform(self, folder: Path, machines: list[Machine], clock: dict[str, object]) -> Outcome:
        # Here, so that only this worker loads SciPy, and not the playbook that runs the trials.
        from vcpe.tune.steps import Clock, next_step

        step = next_step(folder, {it.vars.name: it for it in machines}, Clock.model_validate(clock), time.time())
        told = step.model_dump(mode="json", exclude={"notice"})
        return {"changed": True, **told, **(self.announce(step.notice) if step.notice else {})}
