"""Read a host's facts and ports, and plan its CPUs."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.node.machine import read_machine
from vcpe.runtimes.table import RUNTIMES, needs_of
from vcpe.spec.host_vars import HostVars


class ActionModule(CheckModeAction):
    def perform(self, hosts: list[HostVars]) -> Outcome:
        """`hosts` are all those of the play."""
        machine = read_machine(self.host, hosts)
        return {
            "machine": machine.plain(),
            "hosts": [host.plain() for host in hosts],
            "needs": needs_of(machine.vars, hosts),
            "runtime_tasks": RUNTIMES[machine.vars.runtime].tasks,
        }
