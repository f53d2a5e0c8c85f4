"""Refuse to boot containers that this machine has no memory for."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.runtimes.openstack.container_memory import require_memory
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block
from vcpe.spec.testbed import own_steps


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, hosts: list[HostVars], blocks: list[Block] | None) -> Outcome:
        require_memory(self.host, [(node, own_steps(node, hosts, blocks)) for node in hosts if node.is_node])
        return {}
