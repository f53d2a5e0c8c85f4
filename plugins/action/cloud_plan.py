"""Plan a node's chain of servers, and remove the one that stands unless it is that."""

import contextlib

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.profiles import Profile
from vcpe.campaign.topology import Topology
from vcpe.cloud import api, owned, stock
from vcpe.cloud.access import access_to
from vcpe.cloud.chain_plan import plan_chain
from vcpe.errors import VcpeError
from vcpe.lab import parts
from vcpe.lab.survey import Survey


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, survey: Survey, profile: Profile, topology: Topology, images: dict[str, str]) -> Outcome:
        plan = plan_chain(survey, profile, topology, images)
        if self.check_mode:
            # A cloud that is still to be built cannot be asked.
            with contextlib.suppress(VcpeError):
                return {"changed": not owned.chain_runs(api.connect(survey.declared), plan)}
            return {"changed": True}
        cloud = api.connect(survey.declared)
        outcome = {"plan": plan.plain(), "access": access_to(survey.declared).plain()}
        if owned.chain_runs(cloud, plan):
            return outcome | {"build": False}
        if not survey.declared.is_foreign:
            parts.clear(self.host, "chain")
        marks = {"tag": cloud.tag, "mark": cloud.mark}
        return outcome | marks | {"changed": True, "build": True, "stock": stock.make_room(cloud, plan).plain()}
