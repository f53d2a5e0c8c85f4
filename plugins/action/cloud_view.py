"""Ask the cloud about a node's servers."""

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.runtimes.openstack import api, servers
from vcpe.spec.host_vars import HostVars


class ActionModule(LabAction):
    runs_in_check_mode = True

    def perform(self, node: HostVars) -> Outcome:
        return {"servers": [server.plain() for server in servers.view(api.connect(node))]}
