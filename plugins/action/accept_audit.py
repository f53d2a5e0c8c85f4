"""Store an audit, with the tester's, and fail if either did."""

from pathlib import Path

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.audit.judge import require_passed
from vcpe.records.audit import Audit
from vcpe.store import recorder


class ActionModule(CheckModeAction):
    def perform(
        self,
        own: Audit,
        tester: Audit | None = None,
        folder: Path | None = None,
        block_id: str = "",
        ignore_failure: bool = False,
        is_shown: bool = False,
    ) -> Outcome:
        audit = own.model_copy(update={"tester": tester})
        if folder:
            recorder.save_audit(folder, block_id, audit)
        if not ignore_failure:
            require_passed(audit, is_shown)
        failures = audit.failures()
        notice = self.announce("\n".join(["Going on, although the audit failed:", *failures])) if failures else {}
        return {"accepted": audit.plain(), **notice}
