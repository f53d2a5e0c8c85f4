"""Work out how a profile configures Nova, Neutron and the switch on a compute node."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.host import hugepages
from vcpe.node.machine import Machine
from vcpe.runtimes.openstack.node_plan import plan_node
from vcpe.spec.profiles import Profile


class ActionModule(CheckModeAction):
    def perform(self, machine: Machine, profile: Profile) -> Outcome:
        if profile.knobs.hugepages and (plan := machine.plan_for(profile.knobs)) and not self.check_mode:
            hugepages.require_reserve(self.host, plan.hugepages_mb)
        return {"plan": plan_node(machine, profile, hugepages.read_pools(self.host)).plain()}
