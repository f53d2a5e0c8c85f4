"""Work out what a profile asks of a server."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.node.machine import Machine
from vcpe.node.tuning import boot, plan
from vcpe.spec.profiles import Profile


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, machine: Machine, profile: Profile) -> Outcome:
        tuning = plan.plan_tuning(machine, boot.read_loader(self.host), profile)
        if tuning.reboot and not (machine.vars.reboot_ok or self.check_mode):
            raise plan.reboot_refusal(self.host.name, 1)
        return {"plan": tuning.plain()}
