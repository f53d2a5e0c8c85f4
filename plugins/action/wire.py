"""Cable a local lab's namespaces, or raise a server's cabled ports and keep its own traffic off them."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import CheckModeAction, Outcome
from vcpe.node.machine import Machine
from vcpe.node.wiring import wire
from vcpe.spec.profiles import Profile


class ActionModule(CheckModeAction):
    def perform(self, machine: Machine, profile: Profile) -> Outcome:
        return {"changed": wire(self.host, machine, profile.knobs, self.check_mode)}
