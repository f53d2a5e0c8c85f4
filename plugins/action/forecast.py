"""Refuse what a host cannot do before anything is changed, and tell how often it will reboot."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.campaign.plan import Block
from vcpe.cloud import refusals
from vcpe.lab.declared import Declared
from vcpe.lab.rack import own_steps
from vcpe.lab.survey import Survey
from vcpe.lab.testbed import node_for
from vcpe.text import counted
from vcpe.tuning.control_machine import is_control_machine
from vcpe.tuning.forecast import check_speeds, forecast
from vcpe.tuning.plan import reboot_refusal


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, survey: Survey, hosts: list[Declared], blocks: list[Block] | None) -> Outcome:
        check_speeds(survey, hosts, blocks or ())
        refusals.check_shared_controller(survey, hosts)
        nodes = {block.profile.name: node_for(block.profile, hosts).name for block in blocks or ()}
        reboots = forecast(self.host, survey, own_steps(survey.declared, hosts, blocks))
        if reboots and not (survey.declared.reboot_ok or self.check_mode):
            raise reboot_refusal(self.host.name, reboots)
        if not reboots:
            return {"nodes": nodes}
        notice = f"{self.host.name}: this takes {counted(reboots, 'reboot')}."
        if is_control_machine(self.host):
            notice += " Ansible runs on this host, so it will stop and ask you to reboot."
        return {"nodes": nodes, **self.announce(notice)}
