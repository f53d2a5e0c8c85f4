"""Take this host's turns at trials: the node's, the tester's, or all of them where it is both."""

from pathlib import Path

from ansible.utils.display import Display

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.measure.tester import Tester
from vcpe.node.machine import Machine
from vcpe.records.audit import Audit
from vcpe.runtimes.running import Running
from vcpe.spec.plan import Trial
from vcpe.store.turns import Handover, Turns


class ActionModule(LabAction):
    def perform(
        self,
        folder: Path,
        trials: list[Trial],
        chain: Running,
        audit: Audit,
        at: Handover | None,
        node: Machine | None = None,
        tester: Tester | None = None,
    ) -> Outcome:
        """The outcome's `at` is for the other host, or None when the trials are stored."""
        for trial in trials:
            turns = Turns(self.host, folder, trial, chain, audit)
            while at := turns.of_node(node, self.playbook_pid, at) if node else at:
                at = turns.of_tester(tester, at) if tester else at
                if tester and at.is_silent:
                    Display().display("Nothing comes back, so the node looks at its switch and its routers.")
                if not (node and tester):
                    return {"changed": True, "at": at.plain()}
            Display().display(f"Trial {trial.id} has ended.")
        return {"changed": True, "at": None}
