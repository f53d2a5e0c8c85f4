"""Read a host's tuning back from the running system, and judge it by a profile."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.audit.judge import describe, take_audit
from vcpe.node.machine import Machine
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.profiles import Profile


class ActionModule(CheckModeAction):
    def perform(self, machine: Machine, profile: Profile) -> Outcome:
        servers = RUNTIMES[machine.vars.runtime].servers(machine.vars) if machine.vars.is_node else []
        audit = take_audit(self.host, machine, profile, servers)
        lines = [f"{state}: {sentence}" for state, sentence in describe(audit)]
        return {"audit": audit.plain(), "lines": lines + [f"{name}: {value}" for name, value in audit.platform.items()]}
