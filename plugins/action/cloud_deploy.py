"""Create a chain's networks, ports and servers."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.cloud import api, deploy, lookup
from vcpe.cloud.chain_plan import ChainPlan
from vcpe.cloud.stock import Stock
from vcpe.lab.declared import Declared


class ActionModule(LabAction):
    def perform(self, node: Declared, plan: ChainPlan, stock: Stock) -> Outcome:
        cloud = api.connect(node)
        lookup.check_plan(cloud, plan)
        deploy.deploy(cloud, plan, stock)
        return {"changed": True}
