"""Refuse hosts that make no lab together, before any of them is touched."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.lab.declared import Declared
from vcpe.lab.rack import check_rack


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, hosts: list[Declared]) -> Outcome:
        check_rack(hosts, None)
        return {}
