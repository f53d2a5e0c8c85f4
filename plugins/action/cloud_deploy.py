"""Create a chain's networks, ports and servers."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.runtimes.openstack import api, deploy, lookup
from vcpe.runtimes.openstack.chain_plan import ChainPlan
from vcpe.runtimes.openstack.stock import Stock
from vcpe.spec.host_vars import HostVars


class ActionModule(LabAction):
    def perform(self, node: HostVars, plan: ChainPlan, stock: Stock) -> Outcome:
        cloud = api.connect(node)
        lookup.check_plan(cloud, plan)
        deploy.deploy(cloud, plan, stock)
        return {"changed": True}
