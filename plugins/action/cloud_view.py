"""Ask the cloud about a node's servers."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.cloud import api, servers
from vcpe.lab.declared import Declared


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, node: Declared) -> Outcome:
        return {"servers": [server.plain() for server in servers.view(api.connect(node))]}
