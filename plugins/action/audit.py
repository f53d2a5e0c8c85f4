"""Read a node's knobs back from the running system, and fail if one did not take effect."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.audit import rules
from vcpe.audit.observe import observe
from vcpe.lab.facts import Facts
from vcpe.lab.layout import Layout
from vcpe.store import recorder


class ActionModule(LabAction):
    def perform(
        self, layout: Layout, facts: Facts, tester_cpu: int | None, folder: Path | None, block_id: str
    ) -> Outcome:
        evidence = rules.Evidence(layout, facts, observe(self.host, layout))
        audit = rules.judge(self.host.name, evidence, tester_cpu)
        if folder:
            recorder.save_audit(folder, block_id, audit)
        rules.require_passed(audit)
        return {"audit": audit.plain()}
