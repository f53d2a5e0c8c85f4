"""Check the controller, generate the cloud's passwords once, and list the physnets that Neutron must know."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.host.facts import read_facts
from vcpe.runtimes.openstack import refusals, secrets, services
from vcpe.runtimes.openstack.networks import own_physnets
from vcpe.spec.host_vars import HostVars
from vcpe.spec.inventory import Inventory


class ActionModule(CheckModeAction):
    def perform(self, nodes: list[HostVars], inventory: Inventory) -> Outcome:
        """`nodes` join this cloud. One that --limit leaves out keeps its physnets."""
        every = [node for node in inventory.nodes if node.on_cloud and not node.cloud]
        refusals.check_controller(nodes[0])
        refusals.check_release(self.host.name, read_facts(self.host))
        if services.were_started(self.host, services.CONTROLLER):
            # New ones would lock out whoever has the old.
            secrets.require(nodes[0])
        return {
            "changed": not self.check_mode and secrets.ensure(nodes[0], self.read_yaml),
            "node": nodes[0].plain(),
            "physnets": sorted({physnet for node in every for physnet in own_physnets(node).values()}),
        }
