"""Borrow the hugepages that the nodes in this machine's containers will need."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.plan import Block
from vcpe.cloud.node_plan import container_hugepages_mb
from vcpe.cloud.refusals import NEEDS_HUGEPAGES
from vcpe.lab import hugepages
from vcpe.lab.declared import Declared
from vcpe.lab.placement import place
from vcpe.lab.rack import own_steps
from vcpe.lab.survey import Survey


class ActionModule(LabAction):
    def perform(self, survey: Survey, hosts: list[Declared], blocks: list[Block] | None) -> Outcome:
        nodes = [host for host in hosts if host.is_node]
        megabytes = sum(container_hugepages_mb(node, own_steps(node, hosts, blocks)) for node in nodes)
        pages = hugepages.shortfall_pages(self.host, megabytes)
        pool = hugepages.pool_path(place(survey.facts.usable_cpus).numa_node)
        if pages and (refusal := hugepages.borrow(self.host, pool, pages)):
            raise self.host.error(f"cannot get {megabytes:,} MB of hugepages: {refusal}, and {NEEDS_HUGEPAGES}.")
        return {"changed": pages > 0}
