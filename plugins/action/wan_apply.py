"""Give the WAN a scenario's labels, queues and probes, and audit it."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.node.machine import Machine
from vcpe.records.audit import Audit
from vcpe.spec.profiles import Profile
from vcpe.spec.wan.graph import Network, Scenario
from vcpe.wan import lab, readback


class ActionModule(LabAction):
    def perform(
        self, network: Network, scenario: Scenario, machine: Machine, profile: Profile, vcpe: Audit | None
    ) -> Outcome:
        lab.apply(self.host, network, scenario)
        return {
            "changed": True,
            "read": readback.take_audit(self.host, machine, profile, network, scenario, vcpe).plain(),
        }
