"""Judge the gates so far, and plan further rounds for the cells that are undecided. It writes nothing."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.spec.plan import estimate_seconds
from vcpe.store.folder import load_run
from vcpe.text import counted, duration_text


class ActionModule(LabAction):
    def perform(self, folder: Path) -> Outcome:
        # Here, so that only this worker loads SciPy, and not the playbook that runs the trials.
        from vcpe.analysis.further import further_blocks

        if not (blocks := further_blocks(load_run(folder))):
            return {"blocks": []}
        trials = counted(sum(len(block.trials) for block in blocks), "further trial")
        notice = f"Gates are undecided: {trials}, about {duration_text(estimate_seconds(blocks))}."
        return {"blocks": [block.plain() for block in blocks], **self.announce(notice)}
