"""Run a command, at a tenth of the cost of the command module."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host.shell import words


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, argv: list[str], purpose: str, goal: list[str] | None = None, timeout_s: float = 60) -> Outcome:
        """`purpose` completes "cannot ...". `goal` is a command that succeeds when there is nothing left to do."""
        if goal and self.host.succeeds(words(*goal)):
            return {}
        if not self.check_mode:
            self.host.output(words(*argv), purpose, timeout_s)
            if goal and not self.host.succeeds(words(*goal)):
                raise self.host.error(f"cannot {purpose}: after {words(*argv)}, this still fails: {words(*goal)}")
        return {"changed": True}
