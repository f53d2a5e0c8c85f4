"""Add hugepages to the pool until the lab has borrowed enough, or say why it cannot."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab import hugepages


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, megabytes: int, numa_node: int | None) -> Outcome:
        pages = hugepages.shortfall_pages(self.host, megabytes)
        refusal = None
        if pages and not self.check_mode:
            refusal = hugepages.borrow(self.host, hugepages.pool_path(numa_node), pages)
        return {"changed": pages > 0 and refusal is None, "refusal": refusal}
