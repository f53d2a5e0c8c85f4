"""Fail unless a server that has just rebooted runs the kernel and the parameters that it was given."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.host.facts import read_facts
from vcpe.node.tuning import fallback
from vcpe.node.tuning.boot import Boot, is_running


class ActionModule(LabAction):
    def perform(self, boot: Boot) -> Outcome:
        facts = read_facts(self.host)
        if not is_running(boot, facts):
            if fallback.state(self.host) == "tried":
                raise self.host.error(
                    f"the new boot failed, and GRUB fell back to the last good one, with kernel {facts.kernel}. "
                    'Its console, or "journalctl --boot=-1", may tell why. Change what was asked, or run this again.'
                )
            raise self.host.error(
                f'came back with kernel {facts.kernel} and "{" ".join(facts.boot_parameters)}", and so not from '
                "GRUB's entry \"vcpe\". Check that it boots from this disk's GRUB, and its console for an error."
            )
        return {}
