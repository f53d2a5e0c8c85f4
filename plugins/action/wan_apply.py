"""Give the WAN a scenario's labels, queues and probes, and audit it."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.audit.records import Audit
from vcpe.campaign.profiles import Profile
from vcpe.lab.survey import Survey
from vcpe.wan import lab, readback
from vcpe.wan.graph import Network, Scenario


class ActionModule(LabAction):
    def perform(
        self, network: Network, scenario: Scenario, survey: Survey, profile: Profile, vcpe: Audit | None
    ) -> Outcome:
        lab.apply(self.host, network, scenario)
        return {
            "changed": True,
            "read": readback.take_audit(self.host, survey, profile, network, scenario, vcpe).plain(),
        }
