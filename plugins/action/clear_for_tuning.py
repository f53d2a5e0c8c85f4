"""Remove all that the lab made if a profile takes a reboot, or moves a card. The lab keeps its lock."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host import parts
from vcpe.node.machine import Machine
from vcpe.node.tuning import binding, boot, plan
from vcpe.spec.profiles import Profile


class ActionModule(LabAction):
    def perform(self, machine: Machine, profile: Profile) -> Outcome:
        tuning = plan.plan_tuning(machine, boot.read_loader(self.host), profile)
        if tuning.reboot and not machine.vars.reboot_ok:
            raise plan.reboot_refusal(self.host.name, 1)
        # A shutdown would not stop the routers and the switch in order, and a switch holds its cards.
        due = tuning.reboot or bool(binding.differences(list(machine.nics), tuning.dpdk_cards))
        return {"changed": due and parts.clear(self.host), "reboot": tuning.reboot}
