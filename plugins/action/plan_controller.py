"""Check the controller, generate the cloud's passwords once, and list the physnets that Neutron must know."""

from typing import Any

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.cloud import refusals, secrets, services
from vcpe.cloud.networks import own_physnets
from vcpe.lab.declared import declare
from vcpe.lab.facts import read_facts


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, variables: list[dict[str, Any]], left_out: list[dict[str, Any]]) -> Outcome:
        """`variables` are those of the nodes that join this cloud. `left_out` by --limit, a node keeps its physnets."""
        nodes = [declare(given) for given in variables]
        for given in (given for given in left_out if given["runtime"] == "openstack" and not given["cloud"]):
            own = {"cloud_host": given["cloud_host"] or given["name"], "networks": given["networks"] or {}}
            nodes.append(declare(variables[0] | given | own))
        refusals.check_controller(nodes[0])
        refusals.check_release(self.host.name, read_facts(self.host))
        if services.were_started(self.host, services.CONTROLLER):
            # New ones would lock out whoever has the old.
            secrets.require(nodes[0])
        return {
            "changed": not self.check_mode and secrets.ensure(nodes[0], self.read_yaml),
            "node": nodes[0].plain(),
            "physnets": sorted({physnet for node in nodes for physnet in own_physnets(node).values()}),
        }
