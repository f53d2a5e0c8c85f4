"""Read a host's tuning back from the running system, and judge it by a profile."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.audit.judge import take_audit
from vcpe.audit.lines import describe
from vcpe.node.machine import Machine
from vcpe.runtimes.table import RUNTIMES
from vcpe.spec.profiles import Profile


class ActionModule(CheckModeAction):
    def perform(self, machine: Machine, profile: Profile) -> Outcome:
        servers = RUNTIMES[machine.vars.runtime].servers(machine.vars) if machine.vars.is_node else []
        audit = take_audit(self.host, machine, profile, servers)
        return {"audit": audit.plain(), "lines": [": ".join(filter(None, line)) for line in describe(audit)]}
