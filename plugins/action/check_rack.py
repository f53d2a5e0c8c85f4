"""Refuse hosts that make no lab together, before any of them is touched."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.precheck.rack import check_rack
from vcpe.spec.host_vars import HostVars


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, hosts: list[HostVars]) -> Outcome:
        check_rack(hosts, None)
        return {}
