"""Check a server's hugepages; in a local lab, borrow enough or say why that cannot be done."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.profiles import Profile
from vcpe.campaign.topology import Topology
from vcpe.lab import hugepages, layout
from vcpe.lab.survey import Survey


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, survey: Survey, profile: Profile, topology: Topology) -> Outcome:
        pages = hugepages.shortfall_pages(
            self.host, layout.megabytes_to_borrow(survey, profile.knobs, topology.routers)
        )
        if self.check_mode:
            return {"changed": pages > 0, "refusal": None}
        if profile.knobs.hugepages and (plan := survey.plan_for(profile.knobs)):
            hugepages.require_reserve(self.host, plan.hugepages_mb)
        pool = hugepages.pool_path(survey.placement(profile.knobs).numa_node)
        refusal = hugepages.borrow(self.host, pool, pages) if pages else None
        hugepages.note_refusal(self.host, refusal)
        return {"changed": pages > 0 and refusal is None, "refusal": refusal}
