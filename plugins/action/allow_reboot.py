"""Fail if rebooting the host would take the control machine down."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host.control_machine import is_control_machine


class ActionModule(LabAction):
    def perform(self) -> Outcome:
        if is_control_machine(self.host):
            raise self.host.error(
                "the profile is set for the next boot, but Ansible runs on this host. Reboot it, then run this again."
            )
        return {}
