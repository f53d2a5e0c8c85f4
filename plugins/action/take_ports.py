"""Raise a server's cabled interfaces, and keep the host's own traffic off them."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab import ports
from vcpe.lab.survey import Survey


class ActionModule(LabAction):
    def perform(self, survey: Survey) -> Outcome:
        names = [nic.name for nic in survey.cabled if nic.name]
        return {"changed": ports.take_all(self.host, names, for_timing=survey.declared.is_tester)}
