"""Check a server's hugepages; in a local lab, borrow enough or say why that cannot be done."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import hugepages
from vcpe.node.machine import Machine
from vcpe.runtimes import layout
from vcpe.spec.profiles import Profile
from vcpe.spec.topology import Topology


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, machine: Machine, profile: Profile, topology: Topology) -> Outcome:
        pages = hugepages.shortfall_pages(
            self.host, layout.megabytes_to_borrow(machine, profile.knobs, topology.routers)
        )
        if self.check_mode:
            return {"changed": pages > 0, "refusal": None}
        if profile.knobs.hugepages and (plan := machine.plan_for(profile.knobs)):
            hugepages.require_reserve(self.host, plan.hugepages_mb)
        pool = hugepages.pool_path(machine.placement(profile.knobs).numa_node)
        refusal = hugepages.borrow(self.host, pool, pages) if pages else None
        hugepages.note_refusal(self.host, refusal)
        return {"changed": pages > 0 and refusal is None, "refusal": refusal}
