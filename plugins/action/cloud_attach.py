"""Join a chain of servers to the tester's cables, and describe it for the tester."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.node.machine import Machine
from vcpe.runtimes.openstack import api, attach, mtu, servers
from vcpe.runtimes.openstack.chain_plan import ChainPlan
from vcpe.spec.plan import Trial


class ActionModule(LabAction):
    def perform(self, machine: Machine, plan: ChainPlan, trials: list[Trial]) -> Outcome:
        cloud = api.connect(machine.vars)
        least_mtu = mtu.of_chain(cloud, trials)
        if machine.vars.is_foreign:
            running, changed = attach.describe(machine.vars, plan), False
        else:
            running, changed = attach.attach(self.host, machine, plan, servers.view(cloud))
        return {"changed": changed, "running": running.model_copy(update={"mtu": least_mtu}).plain()}
