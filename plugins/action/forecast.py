"""Refuse what a host cannot do before anything is changed, and tell how often it will reboot."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.plan import Block
from vcpe.lab.declared import Declared, check_testbed, node_for
from vcpe.lab.survey import Survey
from vcpe.text import counted
from vcpe.tuning.forecast import forecast, own_steps
from vcpe.tuning.plan import reboot_refusal


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, survey: Survey, hosts: list[Declared], blocks: list[Block] | None) -> Outcome:
        check_testbed(hosts)
        steps = None if blocks is None else [(block.profile, block.topology) for block in blocks]
        nodes = {profile.name: node_for(profile, hosts).name for profile, _ in steps or ()}
        reboots = forecast(self.host, survey, own_steps(survey.declared, hosts, steps))
        if reboots and not (survey.declared.reboot_ok or self.check_mode):
            raise reboot_refusal(self.host.name, reboots)
        notice = self.announce(f"{self.host.name}: this takes {counted(reboots, 'reboot')}.") if reboots else {}
        return {"nodes": nodes, **notice}
