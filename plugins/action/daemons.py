"""Start daemons side by side, and wait until each is ready."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import daemons
from vcpe.host.daemons import Daemon
from vcpe.host.ledger import Part


class ActionModule(LabAction):
    def perform(self, part: Part, start: list[Daemon], timeout_s: float) -> Outcome:
        for daemon in start:
            daemons.start(self.host, part, daemon)
        for daemon in start:
            daemons.restart_if_stuck(self.host, part, daemon)
            daemons.await_ready(self.host, daemon, timeout_s)
        return {"changed": True}
