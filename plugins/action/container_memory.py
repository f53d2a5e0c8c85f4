"""Refuse to boot containers that this machine has no memory for."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.plan import Block
from vcpe.cloud.container_memory import require_memory
from vcpe.lab.declared import Declared
from vcpe.lab.rack import own_steps


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, hosts: list[Declared], blocks: list[Block] | None) -> Outcome:
        require_memory(self.host, [(node, own_steps(node, hosts, blocks)) for node in hosts if node.is_node])
        return {}
