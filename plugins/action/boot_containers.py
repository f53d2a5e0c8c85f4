"""Boot a cloud's containers unless they run as planned, and get their hugepages."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.host import parts
from vcpe.records.facts import Facts
from vcpe.runtimes.openstack import container_memory, containers
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block
from vcpe.spec.testbed import own_steps


class ActionModule(CheckModeAction):
    def perform(
        self, rack: containers.Rack, facts: Facts, hosts: list[HostVars], blocks: list[Block] | None
    ) -> Outcome:
        nodes = [(node, own_steps(node, hosts, blocks)) for node in hosts if node.is_node]

        def boot() -> None:
            container_memory.require_memory(self.host, nodes)
            containers.boot(self.host, rack)

        changed = parts.ensure(self.host, "wiring", rack, boot, self.check_mode)
        return {
            "changed": (not self.check_mode and container_memory.borrow_hugepages(self.host, facts, nodes)) or changed
        }
