"""Join a chain of servers to the tester's cables, and describe it for the tester."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.node.machine import Machine
from vcpe.runtimes.openstack import api, attach, servers
from vcpe.runtimes.openstack.chain_plan import ChainPlan


class ActionModule(LabAction):
    def perform(self, machine: Machine, plan: ChainPlan) -> Outcome:
        if machine.vars.is_foreign:
            return {"running": attach.describe(machine.vars, plan).plain()}
        running, changed = attach.attach(self.host, machine, plan, servers.view(api.connect(machine.vars)))
        return {"changed": changed, "running": running.plain()}
