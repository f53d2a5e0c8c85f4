"""Borrow the hugepages that the nodes in this machine's containers will need."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import hugepages
from vcpe.node.machine import Machine
from vcpe.node.placement import place
from vcpe.runtimes.openstack.node_plan import container_hugepages_mb
from vcpe.runtimes.openstack.refusals import NEEDS_HUGEPAGES
from vcpe.spec.host_vars import HostVars
from vcpe.spec.plan import Block
from vcpe.spec.testbed import own_steps


class ActionModule(LabAction):
    def perform(self, machine: Machine, hosts: list[HostVars], blocks: list[Block] | None) -> Outcome:
        nodes = [host for host in hosts if host.is_node]
        megabytes = sum(container_hugepages_mb(node, own_steps(node, hosts, blocks)) for node in nodes)
        pages = hugepages.shortfall_pages(self.host, megabytes)
        pool = hugepages.pool_path(place(machine.facts.usable_cpus).numa_node)
        if pages and (refusal := hugepages.borrow(self.host, pool, pages)):
            raise self.host.error(f"cannot get {megabytes:,} MB of hugepages: {refusal}, and {NEEDS_HUGEPAGES}.")
        return {"changed": pages > 0}
