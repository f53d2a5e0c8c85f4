"""Start daemons side by side, and wait until each is ready."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab import daemons
from vcpe.lab.daemons import Daemon
from vcpe.lab.ledger import Part


class ActionModule(LabAction):
    def perform(self, part: Part, start: list[Daemon], timeout_s: float) -> Outcome:
        for daemon in start:
            daemons.start(self.host, part, daemon)
        for daemon in start:
            daemons.restart_if_stuck(self.host, part, daemon)
            daemons.await_ready(self.host, daemon, timeout_s)
        return {"changed": True}
