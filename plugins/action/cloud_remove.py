"""Remove a node's chain from its cloud, or all that we made there for it."""

from typing import Any, Literal

from ansible_collections.vcpe.lab.plugins.plugin_utils.action import LabAction, Outcome
from vcpe.cloud import api, owned
from vcpe.cloud.access import own_clouds_file
from vcpe.lab import parts
from vcpe.lab.declared import declare


class ActionModule(LabAction):
    def perform(self, variables: dict[str, Any], what: Literal["chain", "all"]) -> Outcome:
        node = declare(variables)
        if not (node.cloud or (node.controller and own_clouds_file(node).exists())):
            return {}
        cloud = api.connect(node)
        if what == "all":
            return {"changed": owned.remove_all(cloud)}
        detached = not node.is_foreign and parts.clear(self.host, "chain")
        return {"changed": owned.remove_chain(cloud) or detached}
