"""Read a host's facts and ports, and plan its CPUs."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab.declared import Declared
from vcpe.lab.survey import take_survey


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, hosts: list[Declared]) -> Outcome:
        """`hosts` are all those of the play."""
        return {"survey": take_survey(self.host, hosts).plain(), "hosts": [host.plain() for host in hosts]}
